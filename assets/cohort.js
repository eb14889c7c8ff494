// The Cohort page's one 3-D view. A dcc.Graph would snap its camera back after each drag.
(window.dash_clientside ??= {}).cohort = {
  /** The grids mark who is excluded. */
  refreshGrids() {
    for (const grid of ["statuses", "subjects"]) dash_ag_grid.getApiAsync(grid).then((api) => api.refreshInfiniteCache());
  },

  drawDetail({ figure }) {
    const plot = document.getElementById("detail-plot");
    plot.hidden = !figure.data.length;
    if (plot.hidden) return;
    if (!CohortShape.hasWebGL) return plot.replaceChildren(CohortShape.element("p", { className: "help" }, CohortShape.NO_WEBGL));
    const size = { width: Math.min(740, innerWidth - 120), height: Math.min(480, innerHeight - 260) };
    Plotly.newPlot(plot, figure.data, { ...figure.layout, ...size }, { displayModeBar: false, showSendToCloud: false });
  },
};

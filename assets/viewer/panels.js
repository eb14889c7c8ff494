// The tables and plots of a result, as analysis/figures/panels.py describes them.
Object.assign(CohortShape, {
  /** `rows` have the header first. */
  table(rows) {
    const { element } = CohortShape;
    const row = (cells, tag) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
    const body = element("tbody", {}, ...rows.slice(1).map((cells) => row(cells, "td")));
    return element("table", { className: "figures" }, element("thead", {}, row(rows[0], "th")), body);
  },

  /** `onChoose` gets the settings of a cell that is clicked. Plots that stay are updated in place. */
  async showPanels(container, { panels, config }, onChoose) {
    const { element, table } = CohortShape;
    const old = new Map([...container.querySelectorAll(".js-plotly-plot")].map((plot) => [plot.dataset.key, plot]));
    const plots = panels.map(({ figure, key }) => figure && (old.get(key) ?? element("div")));
    for (const plot of old.values()) if (!plots.includes(plot)) Plotly.purge(plot);
    const cards = panels.map((panel, index) => {
      const parts = [plots[index], panel.table && element("div", { className: "scrolls" }, table(panel.table))].filter(Boolean);
      const heading = [element("h2", {}, panel.title), element("p", { className: "help" }, panel.help)];
      const className = ["card", ...["wide", "small", "prose"].filter((kind) => panel[kind])].join(" ");
      return element("section", { className }, ...heading, CohortShape.saveButtons(), ...parts);
    });
    container.replaceChildren(...cards);
    for (const [index, { figure, height, choices, key }] of panels.entries()) {
      const plot = plots[index];
      if (!figure) continue;
      plot.dataset.key = key;
      plot.style.height = `${height}px`;
      const size = `${plot.clientWidth} ${height}`;
      const resized = plot.data && plot.dataset.size !== size;
      plot.dataset.size = size;
      await Plotly[resized ? "newPlot" : "react"](plot, figure.data, figure.layout, config);
      for (const event of ["plotly_click", "plotly_selected"]) plot.removeAllListeners(event);
      if (onChoose && choices.length) plot.on("plotly_click", ({ points: [point] }) => onChoose(choices[point.customdata]));
    }
  },
});

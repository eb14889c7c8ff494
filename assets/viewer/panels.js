// The tables and plots of a result, as analysis/figures/panels.py describes them.
Object.assign(CohortShape, {
  /** `rows` have the header first. */
  table(rows) {
    const { element } = CohortShape;
    const row = (cells, tag) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
    const body = element("tbody", {}, ...rows.slice(1).map((cells) => row(cells, "td")));
    return element("table", { className: "figures" }, element("thead", {}, row(rows[0], "th")), body);
  },

  /** `onChoose` gets the settings of a cell that is clicked. */
  async showPanels(container, { panels, config }, onChoose) {
    const { element, table } = CohortShape;
    for (const old of container.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
    const plots = panels.map(({ figure }) => figure && element("div"));
    const cards = panels.map((panel, index) => {
      const parts = [plots[index], panel.table && element("div", { className: "scrolls" }, table(panel.table))].filter(Boolean);
      const heading = [element("h2", {}, panel.title), element("p", { className: "help" }, panel.help)];
      return element("section", { className: panel.wide ? "card wide" : "card" }, ...heading, ...parts);
    });
    container.replaceChildren(...cards);
    for (const [index, { figure, height, choices }] of panels.entries()) {
      if (!figure) continue;
      plots[index].style.height = `${height}px`;
      await Plotly.newPlot(plots[index], figure.data, figure.layout, config);
      if (onChoose && choices.length) plots[index].on("plotly_click", ({ points: [point] }) => onChoose(choices[point.customdata]));
    }
  },
});

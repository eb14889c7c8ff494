// The buttons that save one card's plot or table.
CohortShape.saveButtons = () => {
  const { element } = CohortShape;
  const kinds = Object.entries({ SVG: "plot", PNG: "plot", CSV: "table", XLSX: "table" });
  return element("div", { className: "saves" }, ...kinds.map(([name, kind]) => element("button", { className: `icon text of-${kind}`, title: `Save this ${kind} as ${name}` }, name)));
};

addEventListener("click", async ({ target }) => {
  if (!target.matches?.(".saves button")) return;
  const [card, format] = [target.parentElement.parentElement, target.textContent.toLowerCase()];
  const stem = (card.querySelector("h2")?.textContent ?? "response").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  if (target.matches(".of-table")) {
    const rows = [...card.querySelector("table.figures").rows].map((row) => [...row.cells].map((cell) => cell.textContent));
    return CohortShape.download(`table.${format}`, `${stem}.${format}`, rows).catch((problem) => CohortShape.tell(problem.message));
  }
  const plots = card.querySelectorAll(".js-plotly-plot");
  for (const [index, plot] of plots.entries()) {
    const paper = { paper_bgcolor: "#fff", plot_bgcolor: "#fff", font: { ...plot.layout.font, color: "#222" } };
    // On the page, the read-out above the curves is their legend.
    const legend = card.matches(".curves") ? { showlegend: true } : {};
    const size = { width: Math.max(640, plot.clientWidth), height: Math.max(400, plot.clientHeight), scale: format === "png" ? 4 : 1 };
    const filename = plots.length > 1 ? `${stem}-${index + 1}` : stem;
    await Plotly.downloadImage({ data: plot.data, layout: { ...plot.layout, ...paper, ...legend } }, { format, filename, ...size });
  }
});

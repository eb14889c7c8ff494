// Plotly would cover a 3-D view with a notice of its own, which links to another site.
Object.defineProperty(CohortShape, "hasWebGL", {
  // Asked only when needed, and once: making a context is slow.
  get: () => (CohortShape.foundWebGL ??= Boolean(document.createElement("canvas").getContext("webgl"))),
});
CohortShape.NO_WEBGL = "3-D needs WebGL, which this browser lacks or has switched off. Turn on its hardware acceleration, or use another browser.";

// The 3-D drawing of one pane: a Mesh3d a surface, and rings of the mean as its ghost.
CohortShape.Surfaces = class {
  constructor(camera) {
    const { element } = CohortShape;
    this.camera = camera;
    this.plot = element("div", { className: "plot" });
    const label = "3-D view. Drag or use the arrow keys to turn it, and the wheel or + and - to zoom.";
    this.element = element("div", { className: "surfaces", tabIndex: 0, role: "application", ariaLabel: label }, this.plot);
    this.element.hidden = !CohortShape.hasWebGL;
    camera.steerFrom(this.element);
  }

  /**
   * `shapes` are { surface, points, values, beside }; `colours` is { scale, low, high, meaning } or null;
   * `cut` is a plane or null; `ghost` is a list of lines or null.
   */
  draw(style, shapes, colours, cut, ghost) {
    if (!CohortShape.hasWebGL) return this.explain();
    const { asText, geometry } = CohortShape;
    // Two phases side by side are drawn smaller, to share the room of one.
    const placed = (points, beside) => (beside ? points.map((own, axis) => own.map((value) => 0.6 * value + (axis ? 0 : beside))) : points);
    const traces = shapes.map(({ surface, points, values, beside }) => {
      const value = colours && !colours.neutral ? `<br>%{${surface.faces.length ? "intensity" : "marker.color"}:.2f} ${colours.meaning}` : "";
      const hover = { meta: [asText(surface.label)], hovertemplate: `%{meta[0]}${value}<extra></extra>` };
      if (!surface.faces.length) {
        const tint = colours ? { color: values, colorscale: colours.scale, cmin: colours.low, cmax: colours.high } : { color: surface.colour };
        const marker = { ...tint, size: points[0].length > 200 ? 3.5 : 7, line: { color: "#5c6677", width: 1 } };
        const [x, y, z] = placed(points, beside);
        return { type: "scatter3d", mode: "markers", x, y, z, marker, ...hover };
      }
      const part = cut && geometry.cut(points, surface.faces, cut);
      const [x, y, z] = placed(part ? part.points : points, beside);
      const [i, j, k] = part ? this.corners(part.faces) : (surface.corners ??= this.corners(surface.faces));
      const paint = colours
        ? { intensity: values, colorscale: colours.scale, cmin: colours.low, cmax: colours.high, showscale: false }
        : { color: surface.colour };
      return { ...style.mesh, x, y, z, i, j, k, ...paint, ...hover, name: asText(surface.label), visible: i.length > 0 };
    });
    for (const { surface, points, beside } of cut ? shapes : []) {
      const edge = this.outline(geometry.slice(points, surface.faces, cut), surface.colour, 5);
      [edge.x, edge.y, edge.z] = placed([edge.x, edge.y, edge.z], beside);
      traces.push(edge);
    }
    if (ghost) traces.push(this.outline(ghost, "#7d8696", 2));
    // Without any trace, plotly would draw 2-D axes.
    if (!traces.some((trace) => trace.visible !== false)) traces.push(this.outline([[[0, 0, 0]]], "#0000", 1));
    const layout = {
      ...style.layout,
      width: this.element.clientWidth,
      height: this.element.clientHeight,
      hoverlabel: { bgcolor: "#222833", bordercolor: "#222833", font: { color: "#fff" } },
      scene: { ...structuredClone(style.layout.scene), dragmode: false, camera: this.camera.forPlotly(this.element) },
    };
    return Plotly.react(this.plot, traces, layout, { ...style.config, responsive: false, scrollZoom: false, plotGlPixelRatio: Math.min(2, devicePixelRatio) });
  }

  /** Once for all panes. */
  explain() {
    const viewer = this.element.closest(".viewer") ?? this.element.parentElement;
    if (viewer.querySelector(".no-webgl")) return;
    viewer.prepend(CohortShape.element("p", { className: "no-webgl", role: "note" }, CohortShape.NO_WEBGL));
  }

  outline(lines, color, width) {
    const [x, y, z] = [0, 1, 2].map((axis) => lines.flatMap((line) => [...line.map((point) => point[axis]), NaN]));
    return { type: "scatter3d", mode: "lines", x, y, z, line: { color, width }, hoverinfo: "skip" };
  }

  corners(faces) {
    return [0, 1, 2].map((corner) => faces.filter((_, index) => index % 3 === corner));
  }

  aim() {
    return this.plot.data?.length && Plotly.relayout(this.plot, { "scene.camera": this.camera.forPlotly(this.element) });
  }

  /** Save what is on show, with a title and a colour bar, on white. */
  download(title, colours, filename) {
    const colorbar = { title: { text: colours?.meaning, side: "right" }, len: 0.6, thickness: 14, outlinewidth: 0, x: 0.9 };
    if (colours?.neutral) {
      const ticks = [0, colours.high / 2, colours.high];
      Object.assign(colorbar, { tickvals: [colours.low / 2, ...ticks], ticktext: ["not significant", ...ticks.map(String)] });
    }
    const data = this.plot.data.map((trace, index) => (index === 0 && trace.intensity ? { ...trace, showscale: true, colorbar } : trace));
    const heading = { text: CohortShape.asText(title), y: 0.96, font: { size: 17 } };
    const layout = { ...this.plot.layout, title: heading, paper_bgcolor: "#fff", font: { ...this.plot.layout.font, color: "#222" } };
    return Plotly.downloadImage({ data, layout }, { format: "png", width: 900, height: 720, scale: 2, filename });
  }
};

// WebGL canvases print blank, so each is stood in for by a plain copy.
addEventListener("beforeprint", () => {
  for (const view of document.querySelectorAll(".surfaces:has(canvas)")) {
    // The buffer holds a picture only just after a draw, and Plotly.toImage would come too late.
    const { glplot } = view.querySelector(".plot")._fullLayout.scene._scene;
    glplot.redraw();
    const drawn = glplot.canvas;
    const still = CohortShape.element("canvas", { className: "still", width: drawn.width, height: drawn.height });
    still.getContext("2d").drawImage(drawn, 0, 0);
    view.append(still);
  }
});
addEventListener("afterprint", () => document.querySelectorAll(".surfaces .still").forEach((still) => still.remove()));

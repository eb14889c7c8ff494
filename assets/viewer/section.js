// A cross-section of the shapes, as SVG, with a slider that moves its plane.
CohortShape.Section = class {
  // Walls are filled first, and cavities over them.
  static DEPTH = { biventricular_epi: 0, lv_epi: 1, lv_myocardium: 1 };

  constructor(title, onSlide) {
    const { element } = CohortShape;
    this.picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    this.picture.setAttribute("role", "img");
    this.picture.setAttribute("aria-label", `${title} cross-section`);
    const range = { type: "range", min: -0.9, max: 0.9, step: 0.02, value: 0, ariaLabel: `${title} plane`, title: "Move the plane" };
    this.slider = element("input", { ...range, oninput: () => onSlide(Number(this.slider.value)) });
    this.element = element("figure", { className: "section" }, element("figcaption", {}, title), this.picture, this.slider);
  }

  /** `shapes` and `ghosts` are lists of { surface, points }. */
  draw(plane, radius, shapes, ghosts) {
    const { geometry, Section } = CohortShape;
    const path = ({ surface, points }, className) => {
      const flat = (point) => `${geometry.dot(point, plane.right).toPrecision(4)},${(-geometry.dot(point, plane.up)).toPrecision(4)}`;
      const made = document.createElementNS(this.picture.namespaceURI, "path");
      made.setAttribute("d", geometry.slice(points, surface.faces, plane).map((line) => `M${line.map(flat).join(" ")}`).join(""));
      made.setAttribute("class", className ?? (surface.role in Section.DEPTH ? "wall" : "cavity"));
      made.style.setProperty("--surface", surface.colour);
      return made;
    };
    const depth = ({ surface }) => Section.DEPTH[surface.role] ?? 2;
    const layers = [...shapes].sort((a, b) => depth(a) - depth(b));
    this.picture.setAttribute("viewBox", [-radius, -radius, 2 * radius, 2 * radius].join(" "));
    // The viewer makes its ghosts anew whenever a plane moves.
    if (ghosts !== this.ghosts) Object.assign(this, { ghosts, ghostPaths: ghosts.map((ghost) => path(ghost, "ghost")) });
    this.picture.replaceChildren(...layers.map((shape) => path(shape)), ...this.ghostPaths);
    this.slider.value = plane.shift;
  }
};

// The viewer's controls: what is drawn, above the panes, and the slider, below them.
CohortShape.Toolbar = class {
  constructor(viewer) {
    const { element } = CohortShape;
    this.viewer = viewer;
    this.element = element("div", { className: "toolbar", role: "toolbar", ariaLabel: "View" });
    this.playButton = element("button", { className: "play", onclick: () => (viewer.playing ? viewer.pause() : viewer.play()) });
    this.slider = element("input", { type: "range", min: -3, max: 3, step: 0.1, ariaLabel: "Position along the deformations" });
    this.slider.oninput = () => {
      const share = this.slider.value / 3;
      viewer.pause();
      // A group's mean seldom lies on a step, so it takes the nearest one's place.
      viewer.moveTo(viewer.groupShares.find((own) => share && 3 * Math.abs(own - share) < this.slider.step / 2) ?? share);
    };
    this.ends = [element("span", { className: "end control" }), element("span", { className: "end case" })];
    const scale = this.segments("Curves", "scale", { relative: "Relative", absolute: "Absolute" });
    scale.hidden = viewer.compared;
    this.value = element("input", { type: "number", step: "any", ariaLabel: "Value of the outcome", title: "Show the shape for this value" });
    this.value.onchange = () => {
      viewer.pause();
      if (this.value.value) viewer.outcomeValue = Number(this.value.value);
    };
    const bands = this.toggle("Bands", "Bootstrap bands, and the mode's stability", false, (on) => viewer.set({ bands: on }));
    bands.hidden = !viewer.onNeedCertainty;
    this.transport = element("div", { className: "transport" }, this.playButton, this.ends[0], this.slider, this.ends[1], this.value, bands, scale);
  }

  /** Rebuilt only when the structures change, so that focus stays where the user left it. */
  describe(scene) {
    const { element, Camera } = CohortShape;
    const { viewer } = this;
    [this.ends[1].textContent, this.ends[0].textContent] = scene.groups;
    this.value.hidden = !(scene.scale && scene.deformations.difference);
    const described = JSON.stringify([scene.stage.views, scene.surfaces.map(({ structure, phase }) => [structure, phase])]);
    if (described === this.described) return;
    this.described = described;

    const views = Camera.VIEWS[scene.stage.views];
    const view = this.menu("Standard views", ["View…", ...Object.keys(views), "Reset"].map((name) => [name, name]), (name) => {
      viewer.camera.reset();
      if (views[name]) viewer.camera.lookFrom(views[name]);
      else viewer.camera.onMove();
      view.selectedIndex = 0;
    });
    view.options[0].hidden = true;
    const colours = { signed: "Colour: in or out", size: "Colour: distance", structure: "Colour: structure" };
    if (viewer.onNeedCertainty) colours.differs = "Colour: where it differs";
    if (scene.deformations.patient) colours.z = "Colour: z-score";
    const cuts = { none: "Cut: none", 1: "Cut: long axis", 0: "Cut: short axis" };
    const choices = [
      this.optionMenu("Colour", "colour", Object.entries(colours)),
      this.optionMenu("Cut-away", "cut", Object.entries(cuts).reverse()),
      view,
      this.toggle("Mean", "Outline the mean shape", viewer.options.ghost, (on) => viewer.set({ ghost: on })),
      this.toggle("Sections", "Show the cross-sections", viewer.options.sections, (on) => viewer.set({ sections: on })),
    ];
    const phases = [...new Set(scene.surfaces.map(({ phase }) => phase))].map((phase) => [phase, phase]);
    if (phases.length === 2) phases.push(["both", "Both"], ["beat", "Beat"]);
    if (phases.length > 4) choices.push(this.optionMenu("Phase", "phase", phases));
    else if (phases.length > 1) choices.push(this.segments("Phase", "phase", Object.fromEntries(phases)));
    const structures = [...new Map(scene.surfaces.map((surface) => [surface.structure, surface])).values()];
    const chips = structures.map(({ structure, label, colour }) => {
      const chip = this.toggle(label, `Show or hide: ${label}`, !viewer.hidden.has(structure), (on) => viewer.reveal(structure, on));
      chip.classList.add("structure");
      chip.style.setProperty("--surface", colour);
      return chip;
    });
    this.element.replaceChildren(...choices, element("span", { className: "structures" }, ...(chips.length > 1 ? chips : [])));
  }

  follow() {
    const { playing, share } = this.viewer;
    this.slider.value = 3 * share;
    if (!this.value.hidden && (playing || document.activeElement !== this.value)) this.value.value = this.viewer.outcomeValue;
    this.playButton.classList.toggle("playing", playing);
    this.playButton.ariaLabel = this.playButton.title = playing ? "Pause" : "Play";
  }

  menu(label, entries, onChoose) {
    const { element } = CohortShape;
    const options = entries.map(([value, text]) => element("option", { value }, text));
    return element("select", { ariaLabel: label, title: label, onchange: (event) => onChoose(event.target.value) }, ...options);
  }

  optionMenu(label, option, entries) {
    const menu = this.menu(label, entries, (value) => this.viewer.set({ [option]: value }));
    menu.value = this.viewer.options[option];
    return menu;
  }

  toggle(text, title, on, onChange) {
    const button = CohortShape.element("button", { className: "chip", title, ariaPressed: on }, text);
    button.onclick = () => onChange((button.ariaPressed = button.ariaPressed !== "true"));
    return button;
  }

  segments(label, option, texts) {
    const { element } = CohortShape;
    const buttons = Object.entries(texts).map(([value, text]) => {
      const button = element("button", { ariaPressed: this.viewer.options[option] === value }, text);
      button.onclick = () => {
        for (const other of buttons) other.ariaPressed = other === button;
        this.viewer.set({ [option]: value });
      };
      return button;
    });
    return element("span", { className: "segments", role: "group", ariaLabel: label }, ...buttons);
  }
};

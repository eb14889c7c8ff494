// The Outliers page: the worklist, the close-up, and one chosen subject marked in every plot.
(() => {
  const byId = (id) => document.getElementById(id);
  const VERDICTS = { error: "Error", anatomy: "Real anatomy" };
  const placeOf = ({ subject, structure, phase }) => [subject, structure, phase];
  const same = (one, other) => one && other && one.every((part, index) => part === other[index]);
  const plots = () => [...byId("panels").querySelectorAll(".js-plotly-plot")];
  // `drawnWithout` are the subjects who were excluded when the plots were made.
  let shown, chosen, view, marks, drawnWithout;

  function ask(store, question) {
    const { settings, study } = CohortShape.page;
    dash_clientside.set_props(store, { data: { ...question, settings, study, at: Date.now() } });
  }

  function choose(place) {
    chosen = place;
    ask("inspect", { place });
    drawList();
    highlight();
  }

  const verdictOf = (place) => marks.verdicts.find((own) => same(placeOf(own), place))?.judgement;

  function drawList() {
    const { element } = CohortShape;
    const hadFocus = byId("worklist").contains(document.activeElement);
    const flagged = shown.worklist.filter((row) => row.flagged);
    view.progress.textContent = `${flagged.filter((row) => verdictOf(placeOf(row))).length} of ${flagged.length} reviewed`;
    const wanted = view.filter.value.trim().toLowerCase();
    const items = shown.worklist.flatMap((row, index) => {
      if (!`${row.subject} ${row.group} ${row.reason}`.toLowerCase().includes(wanted)) return [];
      const words = [VERDICTS[verdictOf(placeOf(row))], marks.excluded.includes(row.subject) && "Excluded"];
      const button = element(
        "button",
        { className: row.flagged ? "" : "runner-up", ariaCurrent: String(Boolean(same(placeOf(row), chosen))), title: `Score ${row.score.toFixed(1)}`, onclick: () => choose(placeOf(row)) },
        element("span", { className: "rank" }, String(index + 1)),
        element("span", {}, element("strong", {}, row.subject), " ", element("span", { className: "rank" }, row.group)),
        element("span", {}, row.reason),
        element("span", { className: "mark-of" }, words.filter(Boolean).join(", ")),
      );
      const isFirstRunnerUp = !row.flagged && (shown.worklist[index - 1]?.flagged ?? true);
      return [...(isFirstRunnerUp ? [element("li", { className: "help" }, "Not flagged, but the next most unusual:")] : []), element("li", {}, button)];
    });
    byId("worklist").replaceChildren(...items);
    if (hadFocus) byId("worklist").querySelector('[aria-current="true"]')?.focus();
  }

  /** Rings around the subject's points, joined to their centre where the plot has one. */
  function highlight() {
    const row = shown.subjects.indexOf(chosen?.[0]);
    const color = getComputedStyle(document.body).getPropertyValue("--ink");
    return Promise.all(
      plots().map((plot) => {
        const points = plot.data.filter(({ meta }) => meta !== undefined).flatMap(({ x, y, customdata, meta }) => {
          const index = customdata.indexOf(row);
          return index < 0 ? [] : [{ x: x[index], y: y[index], meta }];
        });
        const centre = points.find(({ meta }) => meta < 0);
        const line = { color, width: 2 };
        const spokes = points.filter(({ meta }) => centre && meta >= 0).map(({ x, y }) => ({ type: "line", x0: centre.x, y0: centre.y, x1: x, y1: y, line }));
        const rings = points.map(({ x, y }) => ({ type: "circle", xsizemode: "pixel", ysizemode: "pixel", xanchor: x, yanchor: y, x0: -7, x1: 7, y0: -7, y1: 7, line }));
        return (rings.length || plot.layout.shapes?.length) && Plotly.relayout(plot, { shapes: [...spokes, ...rings] });
      }),
    );
  }

  function choosePoint({ points: [{ data, customdata: row }] }) {
    if (data.meta === undefined) return;
    const subject = shown.subjects[row];
    // A centre stands for the subject's worst organ, or else for their first.
    const worst = shown.worklist.find((own) => own.subject === subject);
    choose(placeOf({ ...(data.meta < 0 ? (worst ?? shown.organs[shown.firstOrgans[row]]) : shown.organs[data.meta]), subject }));
  }

  function mountInspector() {
    const { element, Camera } = CohortShape;
    if (view) Plotly.purge(view.organ);
    const label = "3-D view. Drag or use the arrow keys to turn it.";
    view = {
      title: element("h2", {}),
      words: element("p", { className: "reason", role: "status" }, "Click a point to see that organ beside the typical one."),
      organ: element("div", { className: "organ", tabIndex: 0, role: "application", ariaLabel: label, hidden: true }),
      slices: element("div", { className: "slices", hidden: true }),
      key: element("p", { className: "help" }),
      actions: element("div", { className: "row" }),
    };
    byId("inspector").replaceChildren(...Object.values(view));
    view.filter = element("input", { type: "search", placeholder: "Find a subject or an organ", ariaLabel: "Filter the worklist", oninput: drawList });
    view.progress = element("span", { className: "help" });
    const save = (format) => () => CohortShape.download(`worklist.${format}`, `worklist.${format}`, CohortShape.onShow()).catch((problem) => CohortShape.tell(problem.message));
    const saves = ["csv", "xlsx"].map((format) => element("button", { className: "icon text", title: `Save the worklist as ${format.toUpperCase()}`, onclick: save(format) }, format.toUpperCase()));
    byId("worklist-tools").replaceChildren(view.filter, view.progress, ...saves);
    view.camera = new Camera(() => (view.frame ??= requestAnimationFrame(() => aim().finally(() => (view.frame = null)))));
    // Label maps are in RAS, where the front is towards +y.
    view.camera.azimuth += Math.PI;
    view.camera.steerFrom(view.organ);
  }

  const scenesOf = (layout) => Object.keys(layout).filter((key) => key.startsWith("scene"));
  const cameraFor = (count) => view.camera.forPlotly({ clientWidth: view.organ.clientWidth / count, clientHeight: 0.86 * view.organ.clientHeight });

  async function aim() {
    const scenes = scenesOf(view.organ.layout ?? {});
    await Plotly.relayout(view.organ, Object.fromEntries(scenes.map((scene) => [`${scene}.camera`, cameraFor(scenes.length)])));
  }

  function askWhy(place, likely) {
    const { element, dialog } = CohortShape;
    const reason = element("input", { value: likely, required: true, ariaLabel: "Reason", className: "grows" });
    const form = element("form", { method: "dialog", className: "row", onsubmit: () => ask("judge", { place, exclude: reason.value }) }, reason, element("button", { className: "button main" }, "Exclude"));
    dialog(`Exclude ${place[0]}`, element("p", { className: "help" }, "They leave every analysis until you undo this. Reports give the reason."), form);
    reason.select();
  }

  function drawActions() {
    const { element } = CohortShape;
    const button = (text, pressed, onclick) => element("button", { className: "button", ariaPressed: pressed, onclick }, text);
    const buttons = [];
    if (view.place) {
      const { place, reason } = view;
      const [verdict, excluded] = [verdictOf(place), marks.excluded.includes(place[0])];
      for (const [own, text] of Object.entries(VERDICTS)) buttons.push(button(text, own === verdict, () => ask("judge", { place, verdict: own === verdict ? null : own })));
      buttons.push(button("Exclude subject", excluded, () => (excluded ? ask("judge", { place, exclude: null }) : askWhy(place, reason))));
    }
    if (String(marks.excluded) !== drawnWithout) buttons.push(button("Redraw the plots with these exclusions", null, () => dash_clientside.set_props("ask-again", { data: Date.now() })));
    view.actions.replaceChildren(...buttons);
  }

  addEventListener("panels-drawn", async ({ detail: reply }) => {
    if (reply.view !== "outliers" || !byId("inspector")) return;
    shown = reply.page;
    byId("axis-choice").hidden = shown.embedding === "tsne";
    [marks, drawnWithout] = [shown.marks, String(shown.marks.excluded)];
    for (const plot of plots()) {
      plot.on("plotly_click", choosePoint);
      plot.on("plotly_selected", (selection) => selection?.range && ask("inspect", { box: selection.range }));
    }
    if (!byId("inspector").contains(view?.title ?? null)) {
      mountInspector();
      chosen = null;
      if (shown.worklist.length) return choose(placeOf(shown.worklist[0]));
    }
    drawList();
    drawActions();
    await highlight();
  });

  (window.dash_clientside ??= {}).outliers = {
    async drawCloseUp({ place, label, counts, organ, slices, refusal }) {
      if (!byId("inspector")?.contains(view.title) || (place && !same(place, chosen))) return;
      const listed = shown.worklist.find((row) => same(placeOf(row), place));
      view.title.textContent = place ? `${place[0]}: ${label ?? place[1]}` : "The chosen descriptors";
      const found = listed ? listed.reason.slice(label?.length + 2) : "no check finds it unusual";
      view.words.textContent = refusal ?? (place ? `${found[0].toUpperCase()}${found.slice(1)}.` : counts.join(", ") || "The box holds none.");
      view.key.textContent = place ? (slices?.data.length ? `Slices beside the largest deviation. The typical outline is blue${slices.data[0].type === "heatmap" ? ", this mask light and other masks grey" : ""}.` : "") : "Dots are curvatures; arcs join the ends of a straightness ratio.";
      Object.assign(view, { place: refusal ? null : place, reason: listed?.reason ?? `${label}: excluded on review` });
      drawActions();
      [view.organ.hidden, view.slices.hidden] = [!organ?.data.length || CohortShape.hasWebGL === false, !slices?.data.length];
      const config = { displayModeBar: false, showSendToCloud: false, responsive: true };
      if (!view.slices.hidden) await Plotly.react(view.slices, slices.data, slices.layout, { ...config, staticPlot: true });
      if (view.organ.hidden) return;
      const scenes = scenesOf(organ.layout);
      for (const scene of scenes) Object.assign(organ.layout[scene], { dragmode: false, camera: cameraFor(scenes.length) });
      // An updated mesh would keep the colours of the one before it.
      if (Boolean(place) !== Boolean(view.organ.layout?.coloraxis)) Plotly.purge(view.organ);
      await Plotly.react(view.organ, organ.data, { ...organ.layout, width: view.organ.clientWidth, height: view.organ.clientHeight }, { ...config, scrollZoom: false });
    },

    drawMarks(reply) {
      marks = reply;
      drawList();
      drawActions();
    },
  };
})();

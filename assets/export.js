// The Export dialog: the report, the tables and shapes of the result on show, and the study.
(() => {
  function open() {
    const { element, dialog, download, onShow, page } = CohortShape;
    const { settings, showing } = onShow();
    const study = new URLSearchParams(settings).get("study");
    const stem = study.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "") || "study";

    function button(text, path, name, more = () => ({})) {
      const made = element("button", { className: "button" }, text);
      made.onclick = async () => {
        made.disabled = made.ariaBusy = true;
        const extra = more();
        const detail = [...(extra.along ?? []), ...(extra.phases ?? []), ...(name ? [] : (extra.steps ?? []))];
        await frame.attempt(() => download(path, [stem, name, ...detail].filter((part) => part !== "").join("-"), { settings, given: page.given, ...extra }));
        made.disabled = made.ariaBusy = false;
      };
      return made;
    }
    const section = (title, words, ...rows) => element("section", {}, element("h3", {}, title), element("p", { className: "help" }, words), ...rows.map((row) => element("div", { className: "row" }, ...row)));
    const sections = [];
    if (showing) {
      const named = ["patient", "outliers"].some((view) => location.pathname.endsWith(view)) || settings.includes("view=slices");
      const words = `One file that opens offline, with the figures, Table 1 and a methods paragraph. It ${named ? "identifies people" : "names nobody"}.`;
      const report = button("Report", "result.html", "report");
      report.classList.add("main");
      sections.push(
        section("For the paper", words, [report, button("Settings (spec.json)", "result.json", "spec")]),
        section("Tables", "All of this result's, and they can name subjects. Each plot and table on the page also has its own buttons.", ["csv", "xlsx"].map((format) => button(format.toUpperCase(), `result.${format}`, "tables"))),
      );
    }
    const { viewer } = page;
    if (showing && viewer?.element.isConnected) sections.push(shapes(viewer, section, button));
    const ofShapes = document.querySelector('.page-link[href*="cohort?"]')
      ? [button("Meshes (ZIP)", "study.vtp", "meshes.zip"), button("Measurements (CSV)", "study.csv", "measurements"), button("Measurements (XLSX)", "study.xlsx", "measurements")]
      : [];
    const whole = element("button", { className: "button", onclick: () => frame.attempt(() => download("study.cohortshape", `${stem}.cohortshape`, { settings })) }, "Study file");
    sections.push(section("The study", "These hold patient data. A colleague restores the study file, with its history, by dropping it on the first page.", [whole, ...ofShapes]));
    const frame = dialog("Export", ...sections);
  }

  function shapes(viewer, section, button) {
    const { element } = CohortShape;
    const menu = (ariaLabel, entries) => element("select", { ariaLabel, hidden: !entries[0][1] }, ...entries.map(([value, text]) => element("option", { value }, text)));
    const along = menu("Deformation", Object.entries(viewer.deformations).filter(([key]) => key !== "subject").map(([key, { title }]) => [key, title]));
    const phase = menu("Phase", viewer.phases.map((name) => [name, name]));
    if (viewer.phases.includes(viewer.options.phase)) phase.value = viewer.options.phase;
    const step = element("input", { type: "number", step: "any" });
    along.onchange = () => {
      const { fixed, reach } = viewer.deformations[along.value];
      step.value = Number(((fixed ? 1 : viewer.share) * reach).toPrecision(3));
    };
    along.onchange();
    const chosen = () => ({ along: [along.value], phases: [phase.value], steps: [Number(step.value)] });
    return section(
      "Shapes",
      "Meshes open in ParaView and Slicer; STL has no colours. The montage and the videos take a few seconds.",
      [along, phase, element("label", {}, "Mesh at ", step)],
      [
        ...["vtp", "ply", "stl"].map((format) => button(format.toUpperCase(), `result.${format}`, "", chosen)),
        button("Montage", "result.montage", "montage", chosen),
        button("Video (MP4)", "result.mp4", "loop", chosen),
        button("GIF", "result.gif", "loop", chosen),
      ],
    );
  }

  addEventListener("click", ({ target }) => target.id === "open-export" && open());
})();

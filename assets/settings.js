// The settings column of a page: its controls rewrite the address, and the address
// is what the server is asked about. Each reply names the address that it answers.
(() => {
  const byId = (id) => document.getElementById(id);
  let groups = null;

  const page = {
    settings: null,
    viewer: null,

    /** Whether a reply is for the settings on show. Any other is dropped. */
    isCurrent: (reply) => reply?.settings === page.settings && byId("results"),

    markPending: (kind, pending) => byId("results").classList.toggle(`awaiting-${kind}`, pending),

    /** Show a reply's refusal, if it is one, and say whether it is. */
    refuses({ refusal }) {
      byId("refusal").textContent = refusal ?? "";
      return byId("results").classList.toggle("refused", Boolean(refusal));
    },

    showNotes(notes) {
      byId("remarks").replaceChildren(...notes.map((note) => CohortShape.element("li", {}, note)));
      byId("results").classList.add("has-picture");
      page.markPending("picture", false);
    },

    /** Take on the camera and colours that a view had when it was named. */
    adopt({ options, hidden, camera }) {
      const { viewer } = page;
      Object.assign(viewer.options, options);
      Object.assign(viewer.camera, camera);
      [viewer.hidden, page.look] = [new Set(hidden), null];
      viewer.element.classList.toggle("no-sections", !viewer.options.sections);
    },

    /** A viewer lasts as long as its purpose does, so that Back doesn't move the camera. */
    mountViewer(purpose, options) {
      if (page.purpose !== purpose) {
        page.viewer?.dispose();
        Object.assign(page, { purpose, subject: null, viewer: options && new CohortShape.Viewer(options) });
      }
      if (page.viewer && page.look) page.adopt(page.look);
      if (page.viewer && !byId("viewer").contains(page.viewer.element)) byId("viewer").append(page.viewer.element);
      return page.viewer;
    },
  };
  (window.CohortShape ??= {}).page = page;

  /** The outcome is neither a confounder nor something to type in for a patient. */
  function setOutcomeAside(query, columns) {
    const [outcome, chosen] = [query.get("outcome"), query.getAll("confounders")];
    const data = columns.filter((column) => column !== outcome || chosen.includes(column));
    dash_clientside.set_props({ setting: "confounders" }, { data });
    for (const box of document.querySelectorAll(".who [data-column]")) box.hidden = box.dataset.column === outcome;
  }

  (window.dash_clientside ??= {}).settings = {
    chooseGroups(outcome, caseGroup, control, facts) {
      const { groups: own, control: likely } = facts.outcomes[outcome];
      if (dash_clientside.callback_context.triggered_id.setting === "outcome") {
        [caseGroup, control] = [own.find((group) => group !== likely) ?? null, likely];
      } else if (caseGroup === control) {
        [control, caseGroup] = groups;
      }
      const choices = own.length > 2 ? [...own, facts.others] : own;
      return [caseGroup, control, choices, choices, !own.length];
    },

    resetComponents: (reducer, facts) => facts.pcaComponents[reducer] || null,

    explain(reducer, adjustment, confounders, facts) {
      const idle = adjustment !== "none" && !confounders.length;
      const adjusting = idle ? "It has no effect until you pick confounders." : facts.help.adjustment[adjustment];
      return [!reducer.includes("pca"), !reducer.includes("pls"), facts.help.reducer[reducer], adjusting];
    },

    writeAddress(values, facts) {
      const query = new URLSearchParams({ study: facts.study });
      for (const { id, value } of dash_clientside.callback_context.inputs_list[0]) {
        if (value === "" || String(value) === facts.unwritten[id.setting]) continue;
        for (const one of [value ?? []].flat()) query.append(id.setting, one);
      }
      const results = byId("results");
      const first = !results.dataset.started;
      if (!first && String(query) === page.settings) return dash_clientside.no_update;
      results.dataset.started = "true";
      const isNewOutcome = first || query.get("outcome") !== new URLSearchParams(page.settings).get("outcome");
      if (facts.columns && isNewOutcome) setOutcomeAside(query, facts.columns);
      results.closest("main").dataset.view = query.get("view") ?? "";
      Object.assign(page, { settings: String(query), study: facts.study });
      groups = [query.get("case"), query.get("control")];
      page.look = first && JSON.parse(new URLSearchParams(location.hash.slice(1)).get("look"));
      if (page.look) page.purpose = null;
      page.autoplay ||= location.hash === "#play";
      history[first ? "replaceState" : "pushState"](null, "", `?${query}${page.autoplay ? "" : location.hash}`);
      query.delete("upload");
      if (facts.sharesSettings) for (const link of document.querySelectorAll("a.keeps-settings")) link.search = query;
      page.markPending("picture", true);
      page.markPending("evidence", results.querySelector(".of-evidence") !== null);
      return page.settings;
    },
  };
})();

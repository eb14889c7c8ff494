// The Explore page's side of its callbacks: controls into the address, and replies onto the page.
// Replies are written straight into the page, since React would take longer than the fit does.
(() => {
  const byId = (id) => document.getElementById(id);
  const page = { settings: null, study: null, viewer: null, groups: null, subject: null };

  function markPending(kind, pending) {
    byId("results").classList.toggle(`awaiting-${kind}`, pending);
  }

  /** Whether a reply is for the settings on show. Any other is dropped. */
  const isCurrent = (reply) => reply?.settings === page.settings && byId("results");

  function table(rows) {
    const { element } = CohortShape;
    const row = (cells, tag) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
    const body = element("tbody", {}, ...rows.slice(1).map((cells) => row(cells, "td")));
    return element("table", { className: "figures" }, element("thead", {}, row(rows[0], "th")), body);
  }

  /** One viewer lasts as long as its study is open, so that Back doesn't move the camera. */
  function viewerFor(study) {
    if (page.study !== study) {
      page.viewer?.dispose();
      Object.assign(page, { study, subject: null });
      const panes = new URLSearchParams(location.hash.slice(1)).get("panes")?.split(",");
      page.viewer = new CohortShape.Viewer({ panes, onChoose: choosePanes });
    }
    return page.viewer;
  }

  function choosePanes(keys) {
    history.replaceState(null, "", `#panes=${keys.join(",")}`);
    const components = Math.max(...keys.map((key) => Number(key.match(/^pc(\d+)$/)?.[1] ?? 0)));
    dash_clientside.set_props({ setting: "principal_components" }, { value: components });
    if (!keys.includes("subject")) page.subject = null;
  }

  function askForSubject() {
    dash_clientside.set_props("picked", { data: { subject: page.subject, settings: page.settings, at: Date.now() } });
  }

  (window.dash_clientside ??= {}).explore = {
    chooseGroups(outcome, caseGroup, control, facts) {
      const { groups, control: likely } = facts.outcomes[outcome];
      const changed = dash_clientside.callback_context.triggered_id.setting;
      if (changed === "outcome") {
        [caseGroup, control] = [groups.find((group) => group !== likely), likely];
      } else if (caseGroup === control) {
        [control, caseGroup] = page.groups;
      }
      const choices = groups.length > 2 ? [...groups, facts.others] : groups;
      return [caseGroup, control, choices, choices];
    },

    resetComponents: (reducer, facts) => facts.pcaComponents[reducer] || null,

    explain(reducer, adjustment, confounders, facts) {
      const idle = adjustment !== "none" && !confounders.length;
      const adjusting = idle ? "It has no effect until you pick confounders." : facts.help.adjustment[adjustment];
      return [reducer === "pls", reducer === "pca", facts.help.reducer[reducer], adjusting];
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
      page.settings = String(query);
      page.groups = [query.get("case"), query.get("control")];
      viewerFor(facts.study);
      page.autoplay ||= location.hash === "#play";
      history[first ? "replaceState" : "pushState"](null, "", `?${query}${page.autoplay ? "" : location.hash}`);
      markPending("picture", true);
      markPending("evidence", true);
      return page.settings;
    },

    async drawPicture(reply) {
      if (!isCurrent(reply)) return dash_clientside.no_update;
      const { element } = CohortShape;
      byId("refusal").textContent = reply.refusal ?? "";
      byId("results").classList.toggle("refused", Boolean(reply.refusal));
      if (reply.refusal) return dash_clientside.no_update;
      const changes = reply.changes.flatMap(([change, interval], index) => [
        index ? ", " : " ",
        element("strong", {}, change),
        " ",
        element("span", { className: "interval" }, interval),
      ]);
      byId("finding").replaceChildren(reply.opening, ...changes, ".");
      byId("remarks").replaceChildren(...reply.remarks.map((remark) => element("li", {}, remark)));
      byId("differences").replaceChildren(table(reply.differences));
      if (!byId("viewer").contains(page.viewer.element)) byId("viewer").append(page.viewer.element);
      byId("results").classList.add("has-picture");
      markPending("picture", false);
      await page.viewer.show(reply.scene);
      if (page.autoplay && !matchMedia("(prefers-reduced-motion)").matches) page.viewer.play();
      page.autoplay = false;
      if (page.subject) askForSubject();
      return reply.settings;
    },

    async drawEvidence(reply) {
      if (!isCurrent(reply)) return;
      byId("verdict").textContent = reply.verdict;
      byId("performance").replaceChildren(table(reply.performance));
      const plot = await Plotly.react(byId("scores"), { ...reply.scores, config: page.viewer.plotConfig });
      plot.removeAllListeners("plotly_click");
      plot.on("plotly_click", ({ points: [point] }) => {
        Object.assign(page, { subject: reply.subjects[point.customdata], scrollToSubject: true });
        askForSubject();
      });
      if (isCurrent(reply)) markPending("evidence", false);
    },

    drawSubject(reply) {
      if (!isCurrent(reply)) return;
      page.viewer.showSubject(reply.shape);
      if (page.scrollToSubject) scrollTo({ top: 0, behavior: "smooth" });
      page.scrollToSubject = false;
    },
  };
})();

// Moving between pages without loading the app again, and the light or dark theme.
(() => {
  const here = () => ({ path: location.pathname, search: location.search, visit: String(performance.now()) });
  const showPage = () => dash_clientside.set_props("address", { data: here() });

  function go(address, instead) {
    history[instead ? "replaceState" : "pushState"](null, "", address);
    scrollTo(0, 0);
    showPage();
  }

  addEventListener("popstate", showPage);
  addEventListener("click", (event) => {
    const link = event.target.closest("a.route");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      go(link.href);
    }
    if (event.target.closest("button.print")) print();
    if (event.target.closest("#theme")) {
      const page = document.documentElement.dataset;
      page.mantineColorScheme = page.mantineColorScheme === "dark" ? "light" : "dark";
      localStorage.setItem("mantine-color-scheme-value", page.mantineColorScheme);
    }
  });

  (window.CohortShape ??= {}).go = go;
  (window.dash_clientside ??= {}).shell = {
    start: here,
    go(destination) {
      if (destination.address) go(destination.address, destination.instead);
      else showPage();
    },
  };
})();

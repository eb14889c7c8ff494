// What the grids' column definitions refer to by name.
window.dashAgGridFunctions = {
  significant: (value) => (value == null ? "" : String(Number(value.toPrecision(value >= 1e4 ? 10 : 4)))),
};

window.dashAgGridComponentFunctions = {
  // The grid's own menu takes one click to appear and another to open.
  Menu: ({ value, choices, setValue, colDef }) =>
    React.createElement(
      "select",
      { value, "aria-label": colDef.field, onChange: (event) => setValue(event.target.value) },
      choices.map((choice) => React.createElement("option", { key: choice }, choice)),
    ),
};

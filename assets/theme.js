// The theme follows the system's until the switch is used, and is then remembered.

window.dash_clientside = {
  ...window.dash_clientside,
  theme: {
    choose(checked) {
      if (window.dash_clientside.callback_context.triggered_id) {
        localStorage.setItem("theme", checked ? "dark" : "light");
      }
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      const theme = localStorage.getItem("theme") ?? system;
      return [theme, theme === "dark"];
    },
  },
};

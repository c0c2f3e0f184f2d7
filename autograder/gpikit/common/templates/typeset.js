;
// Left out are the packages that load files, or that set links and styles.
const TEX_PACKAGES = [
  "base", "ams", "amscd", "bbox", "boldsymbol", "braket", "cancel", "cases", "centernot", "color",
  "configmacros", "enclose", "extpfeil", "gensymb", "mathtools", "mhchem", "newcommand",
  "noundefined", "textcomp", "textmacros", "unicode", "upgreek", "verb",
];

// Each element gets a TeX of its own, so that one student's macros never reach another's answer.
async function typeset(element) {
  if (!/[$\\]/.test(element.textContent)) return;
  await MathJax.startup.promise;
  const tex = new MathJax._.input.tex_ts.TeX({
    packages: TEX_PACKAGES,
    inlineMath: [["$", "$"], ["\\(", "\\)"]],
    macros: {require: ["", 1]},
  });
  const svg = new MathJax._.output.svg_ts.SVG({fontCache: "none"});
  const formulas = MathJax._.mathjax.mathjax.document(document, {
    InputJax: tex, OutputJax: svg, enableMenu: false, enableAssistiveMml: false,
    renderActions: {addMenu: [], checkLoading: []},
  });
  // Left to itself, it would take in the whole page.
  formulas.findMath({elements: [element]});
  formulas.render();
  for (const formula of formulas.math) {
    const root = formula.typesetRoot;
    root.setAttribute("role", "img");
    root.setAttribute("aria-label", formula.math);
    for (const link of root.querySelectorAll("a")) link.replaceWith(...link.childNodes);
    const error = root.querySelector("[data-mjx-error]");
    if (error) {
      const said = document.createElement("mark");
      said.textContent = `[${error.getAttribute("data-mjx-error")}: ${formula.math}]`;
      root.replaceWith(said);
    }
  }
}

for (const element of document.querySelectorAll(".prose")) typeset(element);

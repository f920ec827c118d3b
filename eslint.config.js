import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-eval": "error" } },
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
  // These hand functions to the browser.
  { files: ["web/**", "tests/page/**", "bench/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["web/**"],
    rules: {
      // Text from a recording must never be parsed as HTML.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"].map((property) => ({ property })),
      ],
      // cmake/page.cmake joins the modules by dropping their imports and the word `export`.
      "no-restricted-syntax": [
        "error",
        "ExportDefaultDeclaration",
        "ExportSpecifier",
        "ImportDefaultSpecifier",
        "ImportNamespaceSpecifier",
      ],
    },
  },
];

// Draws the frame of the page, and in it the view that the address names.
import { addressOf, currentAddress } from "./address.js";
import { hideTooltip } from "./charts/tooltip.js";
import { data, services } from "./data.js";
import { button, fill, h } from "./dom.js";
import { printable } from "./format.js";
import { copyText } from "./parts/clipboard.js";
import { pageFooter } from "./parts/footer.js";
import { emptyState } from "./parts/layout.js";
import { ticket } from "./parts/markdown.js";
import { themeButton } from "./parts/theme.js";
import { endpointView } from "./views/endpoint.js";
import { endpointsView } from "./views/endpoints.js";
import { flamesView } from "./views/flames.js";
import { memoryView } from "./views/memory.js";
import { requestView } from "./views/request.js";
import { summaryView } from "./views/summary.js";

/** @type {Map<string, {tab: string, draw: (address: Address) => View}>} */
const VIEWS = new Map([
  ["", { tab: "", draw: summaryView }],
  ["endpoints", { tab: "endpoints", draw: endpointsView }],
  ["endpoint", { tab: "endpoints", draw: endpointView }],
  ["request", { tab: "endpoints", draw: requestView }],
  ["flames", { tab: "flames", draw: flamesView }],
  ["memory", { tab: "memory", draw: memoryView }],
]);
const TABS = [
  ["", "Summary"],
  ["endpoints", "Endpoints"],
  ["flames", "Flame graphs"],
  ["memory", "Memory"],
];

const tabBar = h("nav", { "aria-label": "Views" });
const stage = h("main", { tabindex: -1 });
/** @type {View | undefined} */
let shownView;
let shownPlace = "";

/** @returns {View} */
function unknownView() {
  return {
    title: "No such view",
    content: emptyState("This page has no view at that address", "Choose one above."),
    markdown: () => ticket(["The page has no view at that address."]),
  };
}

function show() {
  const address = currentAddress();
  const { tab, draw } = VIEWS.get(address.view) ?? { draw: unknownView };
  hideTooltip();
  // A control that leads to a view with the same control keeps the focus, so that it can be pressed again.
  const focusedId = stage.contains(document.activeElement) ? document.activeElement?.id : "";
  shownView = draw(address);
  document.title = printable(`${shownView.title} · ${data().source} · longpole`);
  fill(
    tabBar,
    TABS.map(([view, name]) =>
      h("a", { href: addressOf(view), "aria-current": view === tab && "page" }, name),
    ),
  );
  fill(stage, shownView.content);
  const place = addressOf(address.view, address.subject);
  if (shownPlace !== "") (document.getElementById(focusedId ?? "") ?? stage).focus({ preventScroll: true });
  if (place !== shownPlace) scrollTo(0, 0);
  shownPlace = place;
}

function serviceBar() {
  return h(
    "nav",
    { class: "services", "aria-label": "Services" },
    h("span", {}, "Services"),
    services().map((service, index) =>
      h("a", { href: `?service=${index}`, "aria-current": service === data() && "page" }, service.source),
    ),
  );
}

function start() {
  const copy = button("Copy as Markdown", () => shownView && copyText(shownView.markdown(), copy), {
    class: "copy",
    "aria-live": "polite",
  });
  document.body.append(
    h(
      "header",
      { class: "bar" },
      h("span", { class: "brand" }, "longpole"),
      tabBar,
      h("span", { class: "source", title: data().source }, data().source),
      copy,
      themeButton(),
    ),
    ...(services().length > 1 ? [serviceBar()] : []),
    stage,
    pageFooter(),
  );
  addEventListener("hashchange", show);
  show();
  requestAnimationFrame(() => setTimeout(() => performance.mark("drawn")));
}

start();

"""The report's style sheet: for wide screens and phones, light and dark, and paper."""

STYLE = """
:root { color-scheme: light dark; --page: #fff; --card: #f3f5f8; --rule: #d2d8e1;
  --text: #1b2330; --muted: #5a6577; --accent: #1367d0; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14171d; --card: #20252e; --rule: #333b47;
    --text: #e6eaf0; --muted: #9aa5b5; --accent: #5aabff; }
}
* { box-sizing: border-box; }
body { font: 16px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page);
  max-width: 73rem; margin: 2.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.9em; line-height: 1.2; margin: 0 0 .4em; }
h2 { font-size: 1.35em; border-top: 1px solid var(--rule); padding-top: 1em; margin: 1.6em 0 .2em; }
h3 a { margin-right: .4em; }
h3 { font-size: 1em; margin: 1em 0 .2em; }
p, ul { max-width: 54rem; margin: .4em 0; }
ul { padding-left: 1.2em; }
a { color: var(--accent); }
.question { font-size: 1.15em; }
.note, thead th { color: var(--muted); font-weight: normal; }
.findings { background: var(--card); border-radius: 8px; padding: 1em 1.2em; margin-top: 1.4em; }
.findings p { margin-top: 1em; }
.findings h2 { border: 0; padding: 0; margin: 0; }
summary { cursor: pointer; padding: .4em 0; }
details[open] { margin-bottom: 1em; }
table { border-collapse: collapse; margin: .8em 0; font-size: .92em;
  font-variant-numeric: tabular-nums; }
th, td { padding: .25em .7em; border-bottom: 1px solid var(--rule); text-align: left;
  vertical-align: top; font-weight: normal; overflow-wrap: break-word; }
th[scope=row], .base { overflow-wrap: anywhere; min-width: 7.5em; }
th[scope=rowgroup] { background: var(--card); font-weight: 600; }
.number { text-align: right; }
td.number { white-space: nowrap; }
.clear { font-weight: 700; }
.settings th { width: 30%; }
.settings td { overflow-wrap: anywhere; }
.settings span { display: inline-block; margin-right: 1.4em; }
.figures { display: flex; flex-wrap: wrap; gap: .8rem; align-items: flex-start; margin: .8em 0; }
img { max-width: 100%; border-radius: 6px; background: #fff; }
@media screen and (max-width: 56rem) {
  body { font-size: 15px; margin: 1.2rem auto; padding: 0 .7rem; }
  h1 { font-size: 1.5em; }
  .findings { padding: .8em; }
  .results, .results tbody, .results thead { display: block; max-width: 35rem; }
  .results tr { display: grid; grid-template-columns: 1fr 1.2fr 2.4fr 1.3fr;
    border-bottom: 1px solid var(--rule); padding: .2em 0; }
  .results th, .results td { border: 0; padding: 0 .3em; }
  .results tr > :first-child { grid-column: 1 / -1; font-weight: 600; }
  .results .base { grid-column: 1 / -1; font-size: .9em; padding-left: 1.6em; }
  .results tr > :nth-child(7) { grid-column: 1 / 3; }
  .results .base::before { content: "compared with "; }
  .results td:empty, .results thead th:nth-child(n + 6) { display: none; }
}
@page { margin: 16mm; }
@media print {
  body { font-size: 9pt; margin: 0; padding: 0; }
  details::details-content { content-visibility: visible; }
  summary { list-style: none; }
  h2, h3, summary, h2 + p, summary + ul { break-after: avoid; }
  .results tbody, tr, img, li { break-inside: avoid; }
  th, td { padding: .1em .5em; }
  a { color: inherit; text-decoration: none; }
  .figures { display: block; }
  img { zoom: .8; display: block; }
}
"""

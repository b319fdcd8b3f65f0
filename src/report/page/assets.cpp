#include "report/page/assets.hpp"

// The assembler copies the bytes at once; as an array, the chart library alone would take a minute to compile.
#define BYTES_OF(path) ".incbin \"" path "\"\n"
#define PAGE_FILE(name) BYTES_OF(TBENCH_PAGE_FOLDER "/" name)
#define EMBED(symbol, bytes) \
  asm(".pushsection .rodata\n.global " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" bytes ".byte 0\n.popsection")

EMBED(tbench_page_html, PAGE_FILE("page.html"));
EMBED(tbench_page_style, PAGE_FILE("style.css"));
EMBED(tbench_page_script, PAGE_FILE("elements.js") PAGE_FILE("tables.js") PAGE_FILE("charts.js") PAGE_FILE("history.js")
                              PAGE_FILE("main.js"));
#ifdef TBENCH_PLOTLY
EMBED(tbench_page_chart_library, BYTES_OF(TBENCH_PLOTLY));
#else
EMBED(tbench_page_chart_library, "");
#endif

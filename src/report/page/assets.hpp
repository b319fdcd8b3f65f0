#pragma once

// The page's files, embedded at build time. Each ends in a zero byte.

extern "C" {
extern const char tbench_page_html[];
extern const char tbench_page_style[];
extern const char tbench_page_script[];
/// Empty if the build found none.
extern const char tbench_page_chart_library[];
}

tokendrop_library(tokendrop_render PROFILE cold
  SOURCES
    opening.cc report_html.cc report_json.cc report_plot.cc report_tables.cc
    report_text.cc
  PUBLIC tokendrop_verdict
  PRIVATE ICU::uc tokendrop_formats)

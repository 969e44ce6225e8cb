tokendrop_library(tokendrop_render PROFILE cold
  SOURCES
    report_html.cc report_json.cc report_plot.cc report_tables.cc
    report_text.cc
  PUBLIC tokendrop_eval
  PRIVATE ICU::uc tokendrop_formats)

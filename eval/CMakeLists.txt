tokendrop_library(tokendrop_eval
  SOURCES
    bleu.cc bootstrap.cc chrf.cc counts.cc counts_codec.cc eval_options.cc
    evaluation.cc gates.cc metric_tokenizer.cc misspelling.cc noise.cc report.cc
    report_html.cc report_json.cc report_plot.cc report_tables.cc report_text.cc
    robustness.cc score_warnings.cc
  PUBLIC tokendrop_core
  PRIVATE ICU::uc ZLIB::ZLIB)
# Vectorises the sums over resamples.
set_source_files_properties(bootstrap.cc PROPERTIES COMPILE_OPTIONS -O3)

tokendrop_test(eval_test
  SOURCES bleu_test.cc noise_test.cc robustness_test.cc
  LIBRARIES tokendrop_eval)

add_subdirectory(metrics)
add_subdirectory(render)
add_subdirectory(run)
add_subdirectory(verdict)

tokendrop_library(tokendrop_eval
  SOURCES
    auto_variants.cc bootstrap.cc counts.cc counts_codec.cc error_counts.cc
    eval_options.cc evaluation.cc regressed.cc report.cc robustness.cc
  PUBLIC tokendrop_metrics tokendrop_noise
  PRIVATE ICU::uc ZLIB::ZLIB)
# Vectorises the sums over resamples.
set_source_files_properties(bootstrap.cc PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

tokendrop_test(eval_test
  SOURCES metrics/bleu_test.cc robustness_test.cc verdict/judge_test.cc
  LIBRARIES tokendrop_evaluate tokendrop_render)

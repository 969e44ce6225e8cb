tokendrop_library(tokendrop_api
  SOURCES direction.cc document.cc errors.cc model_languages.cc options.cc retry_delay.cc
    translator.cc
  PUBLIC tokendrop_base tokendrop_os
  PRIVATE re2::re2)

tokendrop_test(api_test SOURCES direction_test.cc model_languages_test.cc)

tokendrop_library(tokendrop_documents PROFILE cold
  SOURCES
    catalogue_language.cc document.cc existing_output.cc po.cc po_entries.cc
    po_language.cc po_update.cc subtitles.cc xliff.cc xliff_file.cc
    xliff_language.cc xliff_merge.cc xliff_revive.cc xliff_units.cc
    xliff_update.cc
  PUBLIC tokendrop_formats
  PRIVATE absl::flat_hash_set re2::re2)

tokendrop_fuzzer(document_fuzzer tokendrop_documents)

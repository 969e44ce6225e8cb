add_subdirectory(data)
add_subdirectory(kernels)
add_subdirectory(ranks)
add_subdirectory(learner)
add_subdirectory(run)
add_subdirectory(harden)
add_subdirectory(cli)

tokendrop_test(train_test
  SOURCES
    data/corpus_test.cc data/piece_splitter_test.cc data/row_sampling_test.cc
    data/text_noise_test.cc data/token_drop_test.cc
    kernels/fused_kernels_test.cc
    learner/adversary_test.cc learner/learner_test.cc learner/low_rank_test.cc
    learner/objectives_test.cc ranks/own_cards_test.cc run/trainer_test.cc
  LIBRARIES hwy::hwy tokendrop_ranks tokendrop_train ${TORCH_LIBRARIES})

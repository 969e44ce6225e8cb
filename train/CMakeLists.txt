tokendrop_library(tokendrop_train_simd
  SOURCES
    simd_training_attention.cc simd_training_dense.cc simd_training_rows.cc
    simd_training_sparse.cc
  PUBLIC tokendrop_core
  PRIVATE hwy::hwy)
target_compile_options(tokendrop_train_simd PRIVATE -O3)

# From a batch to an update. The only part of training that sees LibTorch.
tokendrop_library(tokendrop_learner
  SOURCES
    arithmetic.cc cpu_product.cc custom_operation.cc fused_kernels.cc learner.cc
    objectives.cc token_drop.cc
  PUBLIC tokendrop_model
  PRIVATE OpenMP::OpenMP_CXX tokendrop_train_simd ${TORCH_LIBRARIES})

tokendrop_library(tokendrop_train
  SOURCES
    batches.cc corpus.cc event_file.cc kept_checkpoints.cc recipe.cc
    run_folder.cc run_start.cc trainer.cc training_log.cc training_state.cc
    validation.cc vocabulary.cc
  PUBLIC tokendrop_learner
  PRIVATE absl::crc32c sentencepiece_train tokendrop_eval)

tokendrop_library(tokendrop_ranks SOURCES own_cards.cc ranks.cc PUBLIC tokendrop_core)
if(MPI_C_FOUND)
  target_sources(tokendrop_ranks PRIVATE gpus.cc mpi_ranks.cc)
  target_compile_definitions(tokendrop_ranks PRIVATE
    TOKENDROP_MPI MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
  target_link_libraries(tokendrop_ranks PRIVATE MPI::MPI_C)
endif()
if(NCCL_LIBRARY AND NCCL_INCLUDE_DIR)
  target_compile_definitions(tokendrop_ranks PRIVATE TOKENDROP_NCCL)
  target_include_directories(tokendrop_ranks SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(tokendrop_ranks PRIVATE CUDA::cudart ${NCCL_LIBRARY})
endif()

tokendrop_program(tokendrop-train
  SOURCES
    checkpoint_commands.cc data_flags.cc main.cc recipe_flags.cc stop_signals.cc
  LIBRARIES tokendrop_command_line tokendrop_ranks tokendrop_train)

tokendrop_test(train_test
  SOURCES
    corpus_test.cc fused_kernels_test.cc learner_test.cc objectives_test.cc
    own_cards_test.cc simd_training_dense_test.cc token_drop_test.cc trainer_test.cc
  LIBRARIES hwy::hwy tokendrop_ranks tokendrop_train ${TORCH_LIBRARIES})

tokendrop_library(tokendrop_train
  SOURCES
    corpus.cc learner.cc objectives.cc recipe.cc run_start.cc token_drop.cc
    trainer.cc training_log.cc training_state.cc validation.cc vocabulary.cc
  PUBLIC tokendrop_model
  PRIVATE sentencepiece_train tokendrop_eval ${TORCH_LIBRARIES})

tokendrop_program(tokendrop-train
  SOURCES export_command.cc main.cc recipe_flags.cc
  LIBRARIES tokendrop_command_line tokendrop_train)

tokendrop_test(train_test
  SOURCES corpus_test.cc objectives_test.cc token_drop_test.cc trainer_test.cc
  LIBRARIES tokendrop_train ${TORCH_LIBRARIES})

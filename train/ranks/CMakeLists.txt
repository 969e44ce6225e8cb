tokendrop_library(tokendrop_ranks PROFILE cold
  SOURCES own_cards.cc ranks.cc
  PUBLIC tokendrop_console)
if(MPI_C_FOUND)
  target_sources(tokendrop_ranks PRIVATE mpi_ranks.cc)
  target_compile_definitions(tokendrop_ranks PRIVATE
    TOKENDROP_MPI MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
  target_link_libraries(tokendrop_ranks PRIVATE MPI::MPI_C)
endif()
if(NCCL_LIBRARY AND NCCL_INCLUDE_DIR)
  target_compile_definitions(tokendrop_ranks PRIVATE TOKENDROP_NCCL)
  target_include_directories(tokendrop_ranks SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(tokendrop_ranks PRIVATE CUDA::cudart ${NCCL_LIBRARY})
endif()

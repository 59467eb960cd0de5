# An MPI for halo_exchange.hip, which scripts/demo-mpi builds and runs.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mpich=4

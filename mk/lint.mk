# `make tidy/FILE` runs clang-tidy with the flags that FILE is built with. scripts/lint calls it.

# The analyzer's default budget for one function is ten times this, and so is its time.
TIDY = clang-tidy --quiet $< -- -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=22500

tidy/%: % | generated
	@$(TIDY) $(if $(filter bpf/%,$<),$(BPF_CFLAGS),-std=gnu11 $(WARNINGS) $(INCLUDES) $(TIDY_FLAGS))

tidy/tests/%: TIDY_FLAGS = -isystem /usr/include/fuse3

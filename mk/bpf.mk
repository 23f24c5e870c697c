# Each bpf/NAME.bpf.c becomes <NAME.skel.h>, which holds the object and loads it.

CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
BPF_TARGET_x86_64 := x86
BPF_TARGET_aarch64 := arm64
# v2: 32-bit subregisters make old verifiers lose track of bounds.
BPF_CFLAGS := -target bpf -mcpu=v2 -std=gnu11 -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter \
	-D__TARGET_ARCH_$(BPF_TARGET_$(ARCH)) -I. -Ivmlinux

GENERATED += $(patsubst bpf/%.bpf.c,$(BUILD)/generated/%.skel.h,$(wildcard bpf/*.bpf.c))

$(BUILD)/bpf/%.o: bpf/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MD -MP -MF $(@:.o=.d) -MT $@ -c -o $@.full $<
	$(BPFTOOL) gen object $@ $@.full

# clang-tidy takes what a skeleton hands to libbpf for a leak.
$(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.o
	@mkdir -p $(@D)
	{ echo '// NOLINTBEGIN' && $(BPFTOOL) gen skeleton $< name $*_bpf && echo '// NOLINTEND'; } > $@

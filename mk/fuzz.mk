# Each tests/fuzz/NAME.c is a libFuzzer target, built as $(BUILD)/fuzz/NAME. scripts/fuzz runs them.

FUZZ_FLAGS = $(SANITIZE) -fsanitize=fuzzer-no-link
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzzers
fuzzers: $(FUZZERS)

# libFuzzer declares its entry points in a C++ header only.
$(BUILD)/fuzz/obj/tests/%.o: WARNINGS += -Wno-missing-prototypes
tidy/tests/fuzz/%: WARNINGS += -Wno-missing-prototypes

$(BUILD)/fuzz/obj/%.o: override CC = clang
$(BUILD)/fuzz/obj/%.o: %.c | generated
	@mkdir -p $(@D)
	$(COMPILE) $(FUZZ_FLAGS) -c -o $@ $<

$(BUILD)/fuzz/all.a: $(TESTED_SOURCES:%.c=$(BUILD)/fuzz/obj/%.o)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/fuzz/obj/tests/fuzz/%.o $(BUILD)/fuzz/all.a
	clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(filter-out -lbpf,$(LIBS))

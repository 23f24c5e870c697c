# Each tests/unit/test_*.c is a program; the other files there are their shared helpers.

SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SOURCES := $(TESTED_SOURCES) \
	$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))

UNIT_RUNS := $(UNIT_TESTS:%=%.run)

.PHONY: unit unit-programs $(UNIT_RUNS)
unit-programs: $(UNIT_TESTS)
unit: $(UNIT_RUNS)

$(UNIT_RUNS): %.run: %
	@$<

$(BUILD)/unit/obj/%.o: %.c | generated
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -c -o $@ $<

# Thin, so that files of one name in two folders both stay in it.
$(BUILD)/unit/all.a: $(UNIT_SOURCES:%.c=$(BUILD)/unit/obj/%.o)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/unit/test_%: $(BUILD)/unit/obj/tests/unit/test_%.o $(BUILD)/unit/all.a
	$(CC) $(SANITIZE) -o $@ $^ $(filter-out -lbpf,$(LIBS)) -lcmocka

# Builds js/wasm/ from src/ and include/. `make lint` checks the C; `make format` formats it.

EMSCRIPTEN_VERSION := 4.0.9
TOOLCHAIN := $(CURDIR)/.toolchain
export PATH := $(TOOLCHAIN)/binaryen/bin:$(TOOLCHAIN)/bin:$(PATH)

BUILD := build
SOURCES := $(sort $(shell find src -name '*.c'))
API := $(sort $(wildcard include/segdist/*.h))
HEADERS := $(API) $(sort $(shell find src -name '*.h' -o -name '*.inc'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
STACK_BYTES := 1048576

WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers -Werror
LANGUAGE := -std=c11 -Iinclude -Isrc -msimd128 -matomics -mbulk-memory -mno-reference-types \
	-flax-vector-conversions=integer -ffp-contract=off -fno-strict-aliasing
# The kernels are vectorised and unrolled by hand, and engines call out of line for memcpy.
OPTIMISE := -O2 -fno-vectorize -fno-slp-vectorize \
	-mllvm -unroll-runtime=false -mllvm -unroll-allow-partial=false -mllvm -disable-loop-idiom-all \
	-mllvm -max-store-memcpy=32 -mllvm -max-store-memset=32
CFLAGS := $(LANGUAGE) $(WARNINGS) $(OPTIMISE)

CC := env emcc

# emcc cannot link a standalone module with shared memory, so its linker is called directly.
LINK := env wasm-ld --no-entry --import-memory --export-memory --shared-memory --max-memory=4294967296 \
	--growable-table --global-base=1024 -z stack-size=$(STACK_BYTES) --export=__stack_pointer --export=__heap_base
# Nothing lies below 1024, which lets Binaryen fold constant offsets into loads and stores.
# Its other passes make the kernels gzip worse.
SHRINK := env wasm-opt --low-memory-unused --simplify-locals-nostructure --optimize-added-constants-propagate \
	--vacuum --debuginfo --strip-dwarf --strip-producers --strip-target-features

.DELETE_ON_ERROR:
.PHONY: all toolchain lint format clean
# NAMES=1 keeps function names, for profilers.
all: $(BUILD)/linked.wasm
	@node scripts/wasm/generate.js $(if $(NAMES),--names) $< $(BUILD)/linked.map $(OBJECTS)

$(BUILD)/linked.wasm: $(OBJECTS) | $(BUILD)/libc.a
	@echo link $@
	@$(LINK) $^ $(BUILD)/libc.a --Map=$(BUILD)/linked.map -o $@
	@$(SHRINK) $@ -o $@

$(BUILD)/libc.a: | toolchain
	@mkdir -p $(@D)
	env embuilder build libc
	cp "$$(emcc --print-file-name=libc.a)" $@

$(BUILD)/src/relaxed/%.o: CFLAGS += -mrelaxed-simd
$(BUILD)/%.o: %.c Makefile | toolchain
	@mkdir -p $(@D)
	@echo emcc $<
	@$(CC) $(CFLAGS) -MMD -MP -c $< -o $@

-include $(OBJECTS:.o=.d)

toolchain:
	@scripts/toolchain.sh $(EMSCRIPTEN_VERSION) $(TOOLCHAIN)

lint: | toolchain
	env clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
	printf '%s\n' $(SOURCES) | xargs -P "$$(getconf _NPROCESSORS_ONLN)" -I FILE clang-tidy --quiet FILE -- \
		$(LANGUAGE) -mrelaxed-simd --target=wasm32-unknown-emscripten --sysroot="$$(em-config CACHE)/sysroot"

format: | toolchain
	env clang-format -i $(SOURCES) $(HEADERS)

clean:
	rm -rf $(BUILD)

include tests/sanitize/sanitize.mk

# Builds js/wasm/*.wasm from src/. `make lint` checks the C; `make format` formats it.

EMSCRIPTEN_VERSION := 4.0.9
TOOLCHAIN := $(CURDIR)/.toolchain
export PATH := $(TOOLCHAIN)/bin:$(PATH)
# The Binaryen that comes with conda-forge's Emscripten is too old for it.
export EM_BINARYEN_ROOT := $(CURDIR)/node_modules/binaryen

BUILD := build
RELAXED := $(sort $(wildcard src/relaxed/*.c))
SOURCES := $(filter-out $(RELAXED),$(sort $(wildcard src/*/*.c)))
HEADERS := $(sort $(wildcard include/*.h src/*/*.h src/*/*.inc))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
STACK_BYTES := 1048576

WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers -Werror
LANGUAGE := -std=c11 -Iinclude -Isrc -msimd128 -matomics -mbulk-memory -flax-vector-conversions=integer \
	-ffp-contract=off -fno-strict-aliasing
# The kernels are vectorised and unrolled by hand, and engines call out of line for memcpy.
OPTIMISE := -O2 -fno-vectorize -fno-slp-vectorize \
	-mllvm -unroll-runtime=false -mllvm -unroll-allow-partial=false -mllvm -disable-loop-idiom-all \
	-mllvm -max-store-memcpy=32 -mllvm -max-store-memset=32
CFLAGS := $(LANGUAGE) $(WARNINGS) $(OPTIMISE)

# emcc cannot link a standalone module with shared memory, so its linker is called directly.
LINK = "$$(em-config LLVM_ROOT)/wasm-ld" --no-entry --import-memory --shared-memory --max-memory=4294967296
# Nothing lies below 1024, which lets Binaryen fold constant offsets into loads and stores.
# The kernels gzip better in the order of the names that arrange.js gives them, and without Binaryen's other passes.
# NAMES=1 keeps function names, for profilers.
SHRINK := node $(EM_BINARYEN_ROOT)/bin/wasm-opt --low-memory-unused --simplify-locals-nostructure \
	--optimize-added-constants-propagate --vacuum --duplicate-function-elimination --reorder-functions-by-name \
	$(if $(NAMES),-g,--strip-debug) --strip-producers --strip-target-features

.DELETE_ON_ERROR:
.PHONY: all toolchain lint format clean
all: js/wasm/segdist.wasm js/wasm/relaxed.wasm
	node scripts/stamp.js

js/wasm/segdist.wasm: $(OBJECTS) scripts/arrange.js | node_modules/binaryen
	embuilder build libc
	$(LINK) --global-base=2048 -z stack-size=$(STACK_BYTES) --export=__stack_pointer --export=__heap_base \
		$(if $(NAMES),,--strip-all --keep-section=target_features) \
		$(OBJECTS) "$$(emcc --print-file-name=libc.a)" -o $(BUILD)/segdist.wasm
	$(if $(NAMES),,node scripts/arrange.js $(BUILD)/segdist.wasm)
	$(SHRINK) $(BUILD)/segdist.wasm -o $@

# It shares the main module's memory, so it must have no stack, and no data from 2048 on.
js/wasm/relaxed.wasm: $(RELAXED:%.c=$(BUILD)/%.o) | node_modules/binaryen
	$(LINK) --global-base=1024 --export=__data_end $^ -o $(BUILD)/relaxed.wasm
	$(SHRINK) --remove-unused-module-elements $(BUILD)/relaxed.wasm -o $@
	node $(EM_BINARYEN_ROOT)/bin/wasm-dis $@ | awk '/\(global / && (/mut/ || $$5 + 0 > 2048) { exit 1 }'

$(RELAXED:%.c=$(BUILD)/%.o): CFLAGS += -mrelaxed-simd
$(BUILD)/%.o: %.c $(HEADERS) Makefile | toolchain
	@mkdir -p $(@D)
	@echo emcc $<
	@emcc $(CFLAGS) -c $< -o $@

node_modules/binaryen:
	npm ci

toolchain:
	@scripts/toolchain.sh $(EMSCRIPTEN_VERSION) $(TOOLCHAIN)

lint: | toolchain
	env clang-format --dry-run --Werror $(SOURCES) $(RELAXED) $(HEADERS)
	env clang-tidy --quiet $(SOURCES) $(RELAXED) -- $(LANGUAGE) -mrelaxed-simd --target=wasm32-unknown-emscripten \
		--sysroot="$$(em-config CACHE)/sysroot"

format: | toolchain
	env clang-format -i $(SOURCES) $(RELAXED) $(HEADERS)

clean:
	rm -rf $(BUILD)

include tests/sanitize/sanitize.mk

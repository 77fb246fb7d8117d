# `make sanitize` runs the tests of every kernel under AddressSanitizer and UndefinedBehaviorSanitizer.
# It needs a Node with relaxed SIMD, such as the toolchain's. JEST_FLAGS can pick tests.

SANITIZED := $(BUILD)/sanitize
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g2

.PHONY: sanitize
sanitize: $(SANITIZED)/kernels.mjs
	node --experimental-vm-modules node_modules/jest/bin/jest.js -c tests/sanitize/jest.config.js $(JEST_FLAGS)

# The memory does not grow, since growth would detach the views that the library holds.
$(SANITIZED)/kernels.mjs: $(patsubst %.c,$(SANITIZED)/%.o,$(SOURCES)) tests/sanitize/imports.js
	@echo emcc -o $@
	@EM_BINARYEN_ROOT=$(TOOLCHAIN)/binaryen emcc -Wno-version-check $(SANITIZERS) $(filter %.o,$^) -o $@ --no-entry --js-library tests/sanitize/imports.js \
		-sENVIRONMENT=node -sINITIAL_MEMORY=1GB -sSTACK_SIZE=$(STACK_BYTES) \
		-sEXPORTED_FUNCTIONS=_memalign,_free -sEXPORTED_RUNTIME_METHODS=HEAPU8,stackSave,stackRestore

$(SANITIZED)/src/relaxed/%.o: LANGUAGE += -mrelaxed-simd
$(SANITIZED)/%.o: %.c Makefile tests/sanitize/sanitize.mk | toolchain
	@mkdir -p $(@D)
	@echo emcc -fsanitize $<
	@$(CC) $(filter-out -matomics,$(LANGUAGE)) $(SANITIZERS) -Wno-pass-failed -MMD -MP -c $< -o $@

-include $(SOURCES:%.c=$(SANITIZED)/%.d)

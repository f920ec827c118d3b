PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Passed to CMake, as in `make CMAKE_FLAGS=-DLONGPOLE_WERROR=ON`.
CMAKE_FLAGS ?=
# Whether `make package` also cross-builds for arm64.
CROSS ?= $(if $(filter aarch64,$(shell uname -m)),no,yes)

.PHONY: all install package demo test unit update-goldens sanitize fuzz damage races kubernetes arm64 accuracy bench lint clean configure build-deps test-deps

all: configure
	@cmake --build build --parallel $(JOBS) --target longpole manuals

configure:
	@scripts/configure.sh build $(CMAKE_FLAGS)

install: all
	install -D -m 755 build/longpole $(DESTDIR)$(PREFIX)/bin/longpole
	cd build/share && find . -type f -exec install -D -m 644 {} "$(abspath $(DESTDIR)$(PREFIX))/share/{}" \;

package: build-deps
	@scripts/configure.sh build $(CMAKE_FLAGS)
	@scripts/package.sh
ifeq ($(CROSS),yes)
	@if scripts/prepare-arm64.sh; then scripts/package.sh arm64 $(CMAKE_FLAGS); fi
endif

build-deps test-deps:
	@scripts/install-deps.sh $(@:-deps=)

demo: build-deps
	@$(MAKE) --no-print-directory all
	@echo
	build/longpole latency examples/shop/shop.trace
	@echo
	build/longpole memory --leaks examples/gallery/gallery.nettrace.zst
	@echo
	build/longpole report examples/shop/shop.trace -o build/demo.html

unit: test-deps
	@scripts/unit-tests.sh build $(CMAKE_FLAGS)

update-goldens: test-deps
	@$(MAKE) --no-print-directory all
	@scripts/golden-tests.sh --update

test: unit
	@scripts/golden-tests.sh
	@scripts/install-tests.sh
	@scripts/browser-tests.sh
	@scripts/live-tests.sh $(LIVE_FLAGS)

sanitize: test-deps
	@scripts/unit-tests.sh build/sanitize -DLONGPOLE_SANITIZE=ON -DLONGPOLE_WHOLE_LAYERS=ON "-DCMAKE_CXX_COMPILER=$$(scripts/toolchain.sh clang)" $(CMAKE_FLAGS)

fuzz: test-deps
	@$(MAKE) --no-print-directory all
	@scripts/fuzz.sh $(FUZZ_SECONDS)

damage: test-deps
	@LONGPOLE_DAMAGE_ROUNDS=100 GTEST_FILTER='DamagedCorpus*' scripts/unit-tests.sh build $(CMAKE_FLAGS)

races: test-deps
	@scripts/race-tests.sh

kubernetes:
	@scripts/kubernetes-tests.sh

arm64: package
	@scripts/arm64-tests.sh

accuracy: unit
	@scripts/live-tests.sh accuracy

bench: test-deps
	@$(MAKE) --no-print-directory all
	@scripts/bench.sh

lint: test-deps
	@scripts/lint.sh

clean:
	rm -rf build

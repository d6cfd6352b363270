# A front for CMake. OPTIONS passes it flags, as in: make OPTIONS=-DKERNTIME_CUDA=OFF
BUILD ?= build
OPTIONS ?=
JOBS ?= $(shell nproc)
export PATH := $(PATH):$(CURDIR)/.deps/bin:$(CURDIR)/.deps/usr/bin
MAKEFLAGS += --no-print-directory

build = cmake --build $(BUILD) --parallel $(JOBS)
ctest = cd $(BUILD) && ctest --output-on-failure --no-tests=error

.PHONY: all configure demo test test-gpu test-sanitized lint bench clean

all: configure
	$(build)

configure:
	@scripts/dependencies.sh
	@cmake -S . -B $(BUILD) --log-level=NOTICE $(OPTIONS)

demo: configure
	@$(build) --target demo_programs
	@scripts/demo.sh $(BUILD)

test: all
	$(ctest)

# The tests that need a GPU. Here one that cannot run fails.
test-gpu: all
	$(ctest:ctest=KERNTIME_REQUIRE_GPU=1 ctest) --tests-regex '^Gpu'

# The tests that need no GPU, under AddressSanitizer and UBSan, built as if there were no toolkit.
test-sanitized:
	$(MAKE) test BUILD=$(BUILD)-sanitized \
	  OPTIONS='$(OPTIONS) -DKERNTIME_SANITIZE=ON -DKERNTIME_CUDA=OFF -DCMAKE_BUILD_TYPE=None'

lint: configure
	@scripts/dependencies.sh lint
	scripts/lint.sh $(BUILD)

# NSYS=PATH and NVBENCH=PATH measure those peers in the same run.
bench: all
	python3 benchmarks/recorder.py --build $(BUILD) $(if $(NSYS),--nsys $(NSYS))
	python3 benchmarks/library.py --build $(BUILD) $(if $(NVBENCH),--nvbench $(NVBENCH))
	python3 benchmarks/timers.py --build $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-sanitized

# A front for CMake. OPTIONS passes it flags, as in: make OPTIONS=-DKERNTIME_CUDA=OFF
BUILD ?= build
OPTIONS ?=
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
PYTHONS ?= 3.9 3.10 3.11 3.12
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

build = cmake --build $(BUILD) --parallel $(JOBS)
ctest = cd $(BUILD) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)

.PHONY: all configure install package wheel demo test test-python test-gpu test-sanitized lint fuzz bench clean

all: configure
	$(build)

configure:
	@scripts/dependencies.sh
	@cmake -S . -B $(BUILD) --log-level=NOTICE $(OPTIONS)

install: configure
	$(build) --target kerntime
	cmake --install $(BUILD) --prefix '$(PREFIX)'

# A tarball, and a .deb where dpkg-dev is installed, in build-package.
package: OPTIONS += -DKERNTIME_TESTS=OFF
package: BUILD := $(BUILD)-package
package: configure
	$(build) --target package

# Wheels for any recent Linux, in dist. That of 3.12 serves every later Python too.
wheel:
	OPTIONS='$(OPTIONS)' scripts/wheels.sh $(BUILD)-wheel $(PYTHONS)

demo: configure
	@$(build) --target demo_programs
	@scripts/demo.sh $(BUILD)

test: all
	$(ctest) $(TEST_OPTIONS)

# Installs the wheels in clean environments outside the checkout, and tests them there.
test-python: all wheel
	scripts/test_wheels.sh $(BUILD) $(PYTHONS) 3.14

# The tests that need a GPU. Here one that cannot run fails.
test-gpu: all
	$(build) --target timer_shapes
	$(ctest:ctest=KERNTIME_REQUIRE_GPU=1 ctest) --tests-regex '^Gpu'

# The tests that need no GPU, under AddressSanitizer and UBSan, built as if there were no toolkit.
# Left out are the slow ones of the recorder, which cannot be sanitized, and two slow ones over
# the saved files, which another test reads.
test-sanitized:
	$(MAKE) test BUILD=$(BUILD)-sanitized \
	  TEST_OPTIONS="-E '^(Gpu|Harm|Differential|Pinned|Slices.RealRuns)'" \
	  OPTIONS='$(OPTIONS) -DKERNTIME_SANITIZE=ON -DKERNTIME_CUDA=OFF -DCMAKE_BUILD_TYPE=None'

lint: configure
	scripts/lint.sh $(BUILD)

fuzz:
	CXX=clang++ $(MAKE) BUILD=$(BUILD)-fuzz \
	  OPTIONS='-DKERNTIME_FUZZ=ON -DKERNTIME_SANITIZE=ON -DKERNTIME_CUDA=OFF -DKERNTIME_TESTS=OFF'
	scripts/fuzz.sh $(BUILD)-fuzz $(FUZZ_SECONDS)

# NSYS=PATH, NCU=PATH and NVBENCH=PATH measure those peers in the same run. EARLIER=PATH compares with a
# kerntime from before Python's frames were recorded. WITH_PACKAGE=1 measures the installed Python package.
bench: all
	python3 benchmarks/recorder.py --build $(BUILD) $(if $(NSYS),--nsys $(NSYS)) \
	  $(if $(EARLIER),--earlier $(EARLIER))
	$(build) --target timer_shapes
	python3 benchmarks/advice.py --build $(BUILD) --binaries $(BUILD)/tests/loops \
	  --results $(BUILD)/loop_results
	python3 benchmarks/advice.py --build $(BUILD) --loops tests/gpu/cases/models \
	  --results $(BUILD)/model_results
	python3 benchmarks/library.py --build $(BUILD) $(if $(NVBENCH),--nvbench $(NVBENCH))
	$(if $(NCU),python3 benchmarks/limits.py --build $(BUILD) --ncu $(NCU) --rounds-for-1000 48 \
	  $(BUILD)/tests/programs/limits)
	python3 benchmarks/light.py --build $(BUILD) $(if $(NSYS),--nsys $(NSYS)) --torch-profiler \
	  'benchmarks/transformer_step.py 300' \
	  $(foreach loop,empty graph blocks,'$(BUILD)/benchmarks/distortions $(loop)') \
	  $(wildcard $(BUILD)/tests/loops/*) $(filter-out %/loops.py,$(wildcard tests/gpu/cases/loops/*.py))
	$(if $(WITH_PACKAGE),python3 benchmarks/python_library.py)
	python3 benchmarks/timers.py --build $(BUILD)
	python3 benchmarks/comparing.py --build $(BUILD)
	python3 benchmarks/between_processes.py --build $(BUILD)
	python3 benchmarks/one_time_costs.py --build $(BUILD)
	python3 benchmarks/reports.py --build $(BUILD)
	python3 benchmarks/torch_profiler.py --build $(BUILD)
	$(if $(EARLIER),python3 benchmarks/python_stacks.py --build $(BUILD) --earlier $(EARLIER))

clean:
	rm -rf $(BUILD) $(BUILD)-sanitized $(BUILD)-fuzz $(BUILD)-package $(BUILD)-wheel dist

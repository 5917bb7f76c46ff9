# docs/internals/development.md describes these targets.

export COLLIDER_CACHE ?= $(HOME)/.cache/collider
export CARGO_TARGET_DIR ?= $(COLLIDER_CACHE)/target
export CARGO ?= cargo
export PATH := $(COLLIDER_CACHE)/bin:$(PATH)

# For `make images`.
ENGINE ?= docker
REGISTRY ?= localhost
TAG ?= dev
CONSUMERS := pika boto3 celery flask spring go node

# For `make dist`.
DIST ?= target/dist

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: help demo setup build up down demo-cluster lint quick model e2e-local e2e-containers e2e \
	test test-full bench generate record images dist

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 16

demo: ## Catch a wrong consumer and pass its fix, with no cluster
	@dev/demo

setup: ## Install all tools into the cache
	@dev/setup

# Every cargo command covers the workspace and its tests, so that all of them resolve the same
# features and no dependency is compiled twice.
build: ## Compile the programs and the tests
	$(CARGO) build --workspace --bins --tests

up: build ## Start the development cluster, with all images and the chart
	dev/cluster up
	dev/images
	dev/cluster run dev/install

down: ## Stop the development cluster and the container engines, and discard their state
	dev/cluster down
	COLLIDER_ENGINE=docker dev/engine down
	COLLIDER_ENGINE=podman dev/engine down

demo-cluster: up ## Run nine experiments on the cluster and print their verdicts
	dev/cluster run dev/demo-cluster

lint: ## Run every formatter's check and every linter
	@dev/setup lint
	@dev/lint

quick: ## Run the tests that need no servers
	@dev/setup quick
	$(CARGO) test --workspace

model: ## Compare the checker with TLC in every configuration, and the pruned search with the full one
	@dev/setup quick
	$(CARGO) test --workspace --test tlc -- --include-ignored
	$(CARGO) test --release --package collider-engine --lib pruning_loses_nothing -- --ignored --show-output

e2e-local: ## Run the tests of local runs (E2E=filter selects some)
	dev/e2e local $(E2E)

e2e-containers: ## Run the tests of local runs in containers, on COLLIDER_ENGINE
	dev/engine up
	dev/e2e containers $(E2E)

e2e: up ## Run the cluster tests
	dev/e2e cluster $(E2E)

# These leave what was running already, and take down what the rest of the line starts.
ON_A_CLUSTER = dev/cluster status || trap 'dev/cluster down' EXIT;
ON_AN_ENGINE = dev/engine status || trap 'dev/engine down' EXIT;

test: lint quick ## Run every check and test
	@$(MAKE) e2e-local
	@$(ON_AN_ENGINE) $(MAKE) e2e-containers
	@$(ON_A_CLUSTER) $(MAKE) e2e

FULL = full::$(E2E)
SUITES = local containers cluster
# Skips the rest of the line if the suite has no such test.
if_any = names=$$(dev/e2e $(1) --list $(2)); [[ -n $$names ]] || exit 0;
# Unless some are selected, Podman also gets the short tests.
PODMAN = $(if $(E2E),$(FULL),:: $(FULL))

test-full: build ## Run the full matrix, the repetitions and Podman (E2E=module selects some)
	@names=$$(for suite in $(SUITES); do dev/e2e $$suite --list $(FULL); done); \
		[[ -n $$names ]] || { echo "no test matches $(FULL)" >&2; exit 1; }
	@$(call if_any,local,$(FULL)) $(MAKE) e2e-local E2E=$(FULL)
	@export COLLIDER_ENGINE=docker; $(call if_any,containers,$(FULL)) $(ON_AN_ENGINE) $(MAKE) e2e-containers E2E=$(FULL)
	@export COLLIDER_ENGINE=podman; $(call if_any,containers,$(PODMAN)) $(ON_AN_ENGINE) $(MAKE) e2e-containers E2E='$(PODMAN)'
	@$(call if_any,cluster,$(FULL)) $(ON_A_CLUSTER) $(MAKE) e2e E2E=$(FULL)

bench: ## Measure optimized builds beside their baselines (BENCH=names selects some)
	@$(ON_A_CLUSTER) dev/bench $(BENCH)

generate: ## Rewrite the generated files
	@dev/setup quick kubernetes
	COLLIDER_BLESS=1 $(CARGO) test --workspace
	manifest=$$(dev/render-install); echo "$$manifest" >manifests/install.yaml

record: build ## Play the runs of the recorded histories again (E2E=filter selects some)
	@dev/setup consumers
	COLLIDER_RECORD=1 dev/local $(CARGO) test --offline --workspace --test recorded -- --test-threads 3 --skip mutation:: $(E2E)

dist: ## Pack the plugin for this machine, the chart and a krew manifest into DIST
	@dev/dist "$(DIST)"

images: ## Build release images with ENGINE, as REGISTRY/NAME:TAG
	$(ENGINE) build -t $(REGISTRY)/collider:$(TAG) .
	$(ENGINE) build -t $(REGISTRY)/consumer-rust:$(TAG) -f consumers/rust/Dockerfile .
	for stack in $(CONSUMERS); do $(ENGINE) build -t $(REGISTRY)/consumer-$$stack:$(TAG) consumers/$$stack; done

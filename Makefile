# docs/development.md describes these targets.

export COLLIDER_CACHE ?= $(HOME)/.cache/collider
export CARGO_TARGET_DIR ?= $(COLLIDER_CACHE)/target
export CARGO ?= cargo
export PATH := $(COLLIDER_CACHE)/bin:$(PATH)

# For `make images`.
ENGINE ?= docker
REGISTRY ?= localhost
TAG ?= dev
CONSUMERS := pika celery spring go node

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: help setup build up down demo lint quick model e2e test test-full bench generate images

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 12

setup: ## Install the tools into the cache
	@dev/setup

# Every cargo command covers the workspace and its tests, so that all of them resolve the same
# features and no dependency is compiled twice.
build: ## Compile the programs and the tests
	$(CARGO) build --workspace --bins --tests

up: setup build ## Start the development cluster, with all images and the chart
	dev/cluster up
	dev/images
	dev/cluster run dev/install

down: ## Stop the development cluster and discard its state
	dev/cluster down

demo: up ## Run nine experiments and print their verdicts
	dev/cluster run dev/demo

lint: setup ## Run every formatter's check and every linter
	@dev/lint

quick: setup ## Run the tests that need no cluster
	$(CARGO) test --workspace

model: setup ## Compare the model checker with TLC on every configuration
	$(CARGO) test --workspace --test tlc -- --include-ignored

e2e: up ## Run the cluster tests (E2E=filter selects some)
	dev/e2e $(E2E)

# Leaves a cluster that was running already, and takes down one that it started.
ON_A_CLUSTER = dev/cluster status || trap 'dev/cluster down' EXIT;

test: lint quick ## Run every check and test
	@$(ON_A_CLUSTER) $(MAKE) e2e

test-full: ## Run the full matrix and the repetitions (E2E=module selects some)
	@$(ON_A_CLUSTER) $(MAKE) e2e E2E='full::$(E2E)'

bench: setup ## Measure optimized builds beside their baselines (BENCH=names selects some)
	@$(ON_A_CLUSTER) dev/bench $(BENCH)

generate: setup ## Rewrite the generated files
	COLLIDER_BLESS=1 $(CARGO) test --workspace
	manifest=$$(dev/render-install); echo "$$manifest" >manifests/install.yaml

images: ## Build release images with ENGINE, as REGISTRY/NAME:TAG
	$(ENGINE) build -t $(REGISTRY)/collider:$(TAG) .
	$(ENGINE) build -t $(REGISTRY)/consumer-rust:$(TAG) -f consumers/rust/Dockerfile .
	for stack in $(CONSUMERS); do $(ENGINE) build -t $(REGISTRY)/consumer-$$stack:$(TAG) consumers/$$stack; done

.PHONY: setup demo test lint ci

setup demo test:
	python3 start.py $@

lint: setup
	.ci/lint

ci:
	.ci/run

# `make static ARCH=x86_64|aarch64` links $(BUILD)/static-ARCH/whystw, which needs nothing but a
# kernel. Both are built against a sysroot from `scripts/setup package`, so either host builds either.

WHYSTW_CACHE ?= $(HOME)/.cache/whystw
SYSROOT ?= $(WHYSTW_CACHE)/sysroot/$(ARCH)

# It runs as root on untrusted input, so it gets the hardening that Debian gives its packages.
STATIC_CFLAGS := -O2 -g -fPIE -fstack-protector-strong -D_FORTIFY_SOURCE=2 -Wno-unused-result \
	-ffunction-sections -fdata-sections -ffile-prefix-map=$(CURDIR)=.
STATIC_LDFLAGS := -fuse-ld=lld -static-pie -Wl,--gc-sections,--build-id=sha1,-z,relro,-z,now

.PHONY: static
static:
	@test -d $(SYSROOT) || { echo "$(SYSROOT) is missing: run scripts/setup package" >&2; exit 1; }
	$(MAKE) BUILD=$(BUILD)/static-$(ARCH) ARCH=$(ARCH) \
		CC='clang --target=$(ARCH)-linux-gnu --sysroot=$(SYSROOT)' \
		CFLAGS='$(STATIC_CFLAGS)' LDFLAGS='$(STATIC_LDFLAGS)' all

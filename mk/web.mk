# The report's page: web/ as one file, as the bytes of a C array.

# b64_ntop, for HdrHistogram's logs.
LIBS += -lresolv

# Each after those that it imports. They become one module, so no two may declare the same name.
WEB_SCRIPTS := $(patsubst %,web/%.js,dom format released trace scope figures palette zoom table \
	heap overview rows painter timeline verdict distributions diagnosis summary list explorer main)
WEB := $(BUILD)/generated/web_page
GENERATED += $(WEB).inc

$(WEB).js: $(WEB_SCRIPTS)
	@mkdir -p $(@D)
	sed -e '/^import /d' -e 's/^export //' $^ >$@

# The page's policy lets no script run but the one with this hash, which includes its first newline.
$(WEB).html: web/index.html web/style.css $(WEB).js
	hash=$$( (echo; cat $(WEB).js) | sha256sum | head -c 64 | tr a-f A-F | basenc --base16 -d | base64); \
	sed -e "s|@SCRIPT_HASH@|$$hash|" -e '/@STYLE@/{r web/style.css' -e 'd}' \
		-e '/@SCRIPT@/{r $(WEB).js' -e 'd}' $< >$@

$(WEB).inc: $(WEB).html
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

# b64_ntop, for HdrHistogram's logs.
LIBS += -lresolv

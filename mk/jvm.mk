# The C++ demangler, for frames in libjvm.so.
LIBS += -liberty

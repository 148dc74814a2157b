pkginclude_HEADERS += impl/include/matchbench/coll.h impl/include/matchbench/coll_offload.h

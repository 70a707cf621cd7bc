# Writes OUTPUT from palettize.1.in and the help of COMMAND.

foreach(name compress reconstruct quantize animate cluster batch palette compare)
  execute_process(COMMAND ${COMMAND} ${name} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "-" "\\-" help "${help}")
  string(REGEX REPLACE "^([^\n]+)\nUsage: ([^\n]+)\n" ".B \\2\n.PP\n\\1.\n" help "${help}")
  # An option's description follows a gap, or starts the next line.
  string(REGEX REPLACE "\n   +" "  " help "${help}")
  string(REGEX REPLACE "\n  ((palettize|parallel) [^\n]+)" "\n.br\n\\1" help "${help}")
  string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n" help "${help}")
  string(REGEX REPLACE "\n+([A-Z][^\n]+):\n" "\n.PP\n.I \\1\n" help "${help}")
  string(STRIP "${help}" help)
  string(APPEND COMMANDS ".SS ${name}\n${help}\n")
endforeach()
string(STRIP "${COMMANDS}" COMMANDS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/palettize.1.in ${OUTPUT} @ONLY)

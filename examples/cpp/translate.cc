// translate TARGET TEXT: calls a server that has one model.

#include <tokendrop/client/connection.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: translate TARGET TEXT\n";
    return 2;
  }
  const auto connection = tokendrop::Connection::Open(argv[1]);
  const auto translations = connection.ok()
                                ? (*connection)
                                      ->Translate(/*model=*/"", {argv[2]},
                                                  {.search = {.beam = 4}}, {})
                                : connection.status();
  if (!translations.ok()) {
    std::cerr << translations.status() << '\n';
    return 1;
  }
  std::cout << translations->front().text << '\n';
}

// The argument picks what it does. A comment that starts with `site:` marks the line that must take the blame.
#include <chrono>
#include <iostream>
#include <random>
#include <string>

namespace report {
static void stamp() {
    auto now = std::chrono::system_clock::now(); // site: stamp
    std::cout << now.time_since_epoch().count() << '\n';
}

static void pick() {
    std::random_device device;
    std::mt19937 generator(device()); // site: pick
    std::cout << generator() << '\n';
}
} // namespace report

int main(int count, char **args) {
    const std::string job = count > 1 ? args[1] : "";
    if (job == "stamp") {
        report::stamp();
    } else if (job == "pick") {
        report::pick();
    }
    return 0;
}

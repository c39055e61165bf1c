"""The tenant that `rollbook serve --demo` adds. Its company, people and customers are invented."""

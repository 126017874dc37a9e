//! The workspace's source files, parsed, and which of them each one uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::Visit;
use syn::{Item, UseTree, Visibility};

/// The segments of a path, such as `["schedule", "state"]`.
pub type Segments = Vec<String>;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The folder of each crate, by its name.
pub fn crates() -> BTreeMap<String, PathBuf> {
    let folders = fs::read_dir(repository().join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let folders = folders.chain([repository().join("xtask")]);
    folders.map(|folder| (folder.file_name().unwrap().to_str().unwrap().to_owned(), folder)).collect()
}

/// What one file holds outside its tests.
#[derive(Default)]
pub struct File {
    /// Each path that it imports for itself, or spells out.
    pub paths: Vec<Segments>,
    /// Each path that it passes on with `pub use`.
    exports: Vec<Segments>,
    /// The names of its items.
    items: BTreeSet<String>,
    pub strings: Vec<String>,
    /// How many calls of `filter` ignore their item.
    pub blind_filters: usize,
}

/// The files of one crate, by their modules.
pub struct Crate(pub BTreeMap<Segments, File>);

impl Crate {
    pub fn read(folder: &Path) -> Self {
        let source = folder.join("src");
        let root = if source.join("lib.rs").exists() { "lib.rs" } else { "main.rs" };
        let mut modules = Self(BTreeMap::new());
        modules.add(vec![], &source.join(root), &source);
        modules
    }

    fn add(&mut self, module: Segments, path: &Path, folder: &Path) {
        let syntax = syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap();
        let mut file = File::default();
        for item in syntax.items.iter().filter(|item| !is_test(item)) {
            file.visit_item(item);
            file.items.extend(name_of(item));
            if let Item::Mod(child) = item
                && child.content.is_none()
            {
                let name = child.ident.to_string();
                let (flat, nested) = (folder.join(format!("{name}.rs")), folder.join(&name));
                let path = if flat.exists() { flat } else { nested.join("mod.rs") };
                self.add([module.clone(), vec![name]].concat(), &path, &nested);
            }
        }
        self.0.insert(module, file);
    }

    /// The other modules whose items a module uses.
    pub fn used_by(&self, module: &Segments) -> BTreeSet<Segments> {
        let homes = self.0[module].paths.iter().filter_map(|path| self.home(module, path));
        homes.filter(|home| home != module).collect()
    }

    /// The module that defines what a path names, past any `pub use`. `None` if that is in another crate.
    fn home(&self, from: &Segments, path: &[String]) -> Option<Segments> {
        let (mut module, mut rest) = (from.clone(), path);
        while let [first, tail @ ..] = rest {
            let child = [module.clone(), vec![first.clone()]].concat();
            match first.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                // A lone word may be a variable that has a module's name.
                _ if self.0.contains_key(&child) && path.len() > 1 => module = child,
                _ if rest.len() == path.len() => return None,
                _ => return Some(self.defining(&module, first).unwrap_or(module)),
            }
            rest = tail;
        }
        Some(module)
    }

    fn defining(&self, module: &Segments, name: &String) -> Option<Segments> {
        let file = &self.0[module];
        if file.items.contains(name) {
            return Some(module.clone());
        }
        let mut imports = file.exports.iter().chain(&file.paths);
        if let Some(import) = imports.find(|import| import.len() > 1 && import.last() == Some(name)) {
            return self.home(module, import);
        }
        let globs = file.exports.iter().filter_map(|export| export.strip_suffix(&["*".to_owned()]));
        globs
            .map(|glob| [module, glob].concat())
            .find(|child| self.0.contains_key(child) && self.0[child].items.contains(name))
    }
}

fn is_test(item: &Item) -> bool {
    matches!(item, Item::Mod(module) if module.ident == "tests")
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn flatten(prefix: &[String], tree: &UseTree) -> Vec<Segments> {
    let with = |last: String| [prefix, &[last]].concat();
    match tree {
        UseTree::Path(path) => flatten(&with(path.ident.to_string()), &path.tree),
        UseTree::Name(name) => vec![with(name.ident.to_string())],
        UseTree::Rename(name) => vec![with(name.ident.to_string())],
        UseTree::Glob(_) => vec![with("*".into())],
        UseTree::Group(group) => group.items.iter().flat_map(|item| flatten(prefix, item)).collect(),
    }
}

impl Visit<'_> for File {
    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        let list = if matches!(import.vis, Visibility::Inherited) { &mut self.paths } else { &mut self.exports };
        list.extend(flatten(&[], &import.tree));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    /// Doc comments and lints are for developers, and `pub(super)` uses nothing.
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        self.strings.push(text.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        let list = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for argument in call.parse_body_with(list).iter().flatten() {
            self.visit_expr(argument);
        }
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if let Some(syn::Expr::Closure(closure)) = call.args.first()
            && call.method == "filter"
            && matches!(closure.inputs.first(), Some(syn::Pat::Wild(_)))
        {
            self.blind_filters += 1;
        }
        syn::visit::visit_expr_method_call(self, call);
    }
}

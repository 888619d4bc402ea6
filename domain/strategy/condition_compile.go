package strategy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	bytecode "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/optimizer"
	"github.com/expr-lang/expr/parser"
)

const (
	maxConditionBytes = 4096
	maxConditionNodes = 500

	// maxStrategyTerms bounds a strategy's different conditions together. Each
	// counts for termsPerCondition more than it has, and for its length and brackets.
	maxStrategyTerms  = 400_000
	termsPerCondition = 5
	bytesPerTerm      = 64
	bracketsPerTerm   = 3

	// maxSteps bounds the conditions of the chain together, and those of each tree,
	// on the worst attributes. A step is one byte through one instruction of a pattern.
	maxSteps = 20_000_000
	// maxStepsBeforeUnits is for versions in a bundle from before there was a limit.
	maxStepsBeforeUnits = 50 * maxSteps
)

func (c *compiler) compileCondition(source string) (*condition, error) {
	return c.conditions.compile(source, c.plan.edition >= unitsEdition)
}

// checkConditionSteps bounds the work of a draw, which tests the chain and a few trees.
func (c *compiler) checkConditionSteps() {
	var most, steps int64 = maxSteps, 0
	if c.plan.edition < unitsEdition {
		most = maxStepsBeforeUnits
	}
	add := func(rule, source string) {
		if known := c.conditions.bySource[source]; known != nil && rule == RuleExpr {
			steps += known.steps
		}
	}
	check := func(path string) {
		if steps > most && !c.plan.unbounded {
			c.problem(path, "its conditions could take %d steps on long attributes, and the limit is %d; use fewer or shorter patterns, or join fewer texts", steps, most)
		}
		steps = 0
	}
	for _, link := range c.plan.Strategy.Chain {
		add(link.Rule, link.Value)
	}
	check("chain")
	for i, tree := range c.plan.Strategy.Trees {
		for _, node := range tree.Nodes {
			add(node.Kind(), node.Value)
		}
		check(fmt.Sprintf("trees[%d]", i))
	}
}

// conditionSet compiles the conditions of one strategy, each different one once.
type conditionSet struct {
	bySource  map[string]*condition
	patterns  *Patterns
	terms     int
	unbounded bool
	full      bool // it has been said that there are too many terms

	asWritten, strict *conf.Config
}

var errTooManyTerms = fmt.Errorf("the strategy's conditions up to this one have over %d terms in all; use fewer or shorter ones, or one condition in many places", maxStrategyTerms)

func (s *conditionSet) compile(source string, exactNumbers bool) (*condition, error) {
	const form = "expected a condition such as attributes.level >= 3"
	if known := s.bySource[source]; known != nil {
		return known, nil
	}
	if len(source) > maxConditionBytes || strings.TrimSpace(source) == "" {
		return nil, fmt.Errorf("it must be 1 to %d bytes long; %s", maxConditionBytes, form)
	}
	if s.terms += termsPerCondition + len(source)/bytesPerTerm + strings.Count(source, "(")/bracketsPerTerm; s.terms > maxStrategyTerms && !s.unbounded {
		if s.full { // the strategy is refused already
			return &condition{}, nil
		}
		s.full = true
		return nil, errTooManyTerms
	}
	if s.bySource == nil {
		s.prepare()
	}
	compiled, err := s.build(source, exactNumbers)
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = fmt.Errorf("%s at column %d", inOperatorsWords(located.Message), located.Bind(file.NewSource(source)).Column+1)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, form)
	}
	s.bySource[source] = compiled
	return compiled, nil
}

func (s *conditionSet) liftLimits() {
	s.unbounded, s.patterns = true, &Patterns{extra: math.MaxInt64 - maxPatternsCost}
}

func (s *conditionSet) prepare() {
	configure := func(options ...expr.Option) *conf.Config {
		config := conf.New(&facts{})
		for _, option := range options {
			option(config)
		}
		return config
	}
	s.bySource, s.patterns = map[string]*condition{}, cmp.Or(s.patterns, new(Patterns))
	s.asWritten = configure(expr.AsBool(), expr.MaxNodes(maxConditionNodes))
	s.strict = configure(expr.Function("present", present), expr.Function("alike", alike), expr.Function("among", among),
		expr.Function("remainder", remainder), expr.Function("matching", matching, new(func(any, any) bool)))
}

// build takes the steps of expr.Compile one by one, so that termChecker comes before them all.
func (s *conditionSet) build(source string, exactNumbers bool) (*condition, error) {
	tree, terms, err := s.parse(source, exactNumbers)
	if s.terms += terms.terms; err != nil {
		return nil, err
	}
	// The checks go in after the condition as written has had its say on the types.
	if err := checkAndFold(tree, s.asWritten); err != nil {
		return nil, err
	}
	if tree, _, err = s.parse(source, exactNumbers); err != nil {
		return nil, err
	}
	ast.Walk(&tree.Node, strictness{s.patterns.bySource})
	if err := checkAndFold(tree, s.strict); err != nil {
		return nil, err
	}
	// A program keeps its tree, which is ten times its size, so it gets a root that is then emptied.
	root := &ast.SequenceNode{Nodes: []ast.Node{tree.Node}}
	tree.Node = root
	program, err := bytecode.Compile(tree, s.strict)
	root.Nodes = nil
	return &condition{program, terms.steps}, err
}

func (s *conditionSet) parse(source string, exactNumbers bool) (*parser.Tree, termChecker, error) {
	terms := termChecker{patterns: s.patterns, exactNumbers: exactNumbers}
	tree, err := parser.ParseWithConfig(source, s.asWritten)
	if err != nil {
		return nil, termChecker{terms: min(len(source), maxConditionNodes)}, err
	}
	if terms.visit(&tree.Node); terms.err != nil {
		return nil, terms, terms.err
	}
	return tree, terms, nil
}

func checkAndFold(tree *parser.Tree, config *conf.Config) error {
	if _, err := checker.Check(tree, config); err != nil {
		return err
	}
	return optimizer.Optimize(&tree.Node, config)
}

var factNames = strings.NewReplacer("type strategy.playerFacts", "player", "type strategy.timeFacts", "time", "strategy.playerFacts", "player", "strategy.timeFacts", "time")

func inOperatorsWords(message string) string {
	if strings.HasPrefix(message, "invalid integer literal") && strings.HasSuffix(message, "out of range") {
		return inexactNumber
	}
	return factNames.Replace(message)
}
